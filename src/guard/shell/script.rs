//! Walks a parsed script in the order that it would run, and follows `cd`.

use std::path::{Path, PathBuf};

use brush_parser::ast::{
    AssignmentName, AssignmentValue, Command, CommandPrefixOrSuffixItem as Item, CompoundCommand,
    CompoundList, IoFileRedirectKind, IoFileRedirectTarget, IoRedirect, RedirectList, SimpleCommand,
};
use brush_parser::word::{Parameter, ParameterExpr, TildeExpr, WordPiece, WordPieceWithSource};

use super::arguments::Arguments;
use super::wrappers::{self, Wrapped};
use super::{Effect, Invocation, UNKNOWN, effects, parser};

/// Scripts within scripts, and wrappers within wrappers.
const DEPTH_LIMIT: usize = 24;

/// A variable that is doubled line after line must not fill the memory.
const VALUE_LIMIT: usize = 4096;

pub(super) struct Reader {
    start: PathBuf,
    shell: Shell,
    depth: usize,
    effects: Vec<Effect>,
}

/// What a subshell inherits and cannot change for its parent.
#[derive(Clone)]
struct Shell {
    directory: Option<PathBuf>,
    previous_directory: Option<PathBuf>,
    /// The last entry of a name counts.
    variables: Vec<(String, String)>,
    gated: bool,
}

impl Reader {
    pub(super) fn new(directory: &Path, variables: &[(String, String)]) -> Self {
        let shell = Shell {
            directory: Some(directory.to_owned()),
            previous_directory: None,
            variables: variables.to_vec(),
            gated: false,
        };
        Self { start: directory.to_owned(), shell, depth: 0, effects: Vec::new() }
    }

    pub(super) fn read(mut self, script: &str) -> Vec<Effect> {
        self.script(script);
        self.effects
    }

    fn script(&mut self, text: &str) {
        if self.depth >= DEPTH_LIMIT {
            return;
        }
        self.depth += 1;
        if !self.parsed(text) {
            // A shell runs the lines before a syntax error. What follows `<<` may be data.
            for line in text.lines() {
                if line.len() < text.len() {
                    self.parsed(line);
                }
                if let Some((command, _)) = line.split_once("<<") {
                    self.parsed(command);
                    break;
                }
            }
        }
        self.depth -= 1;
    }

    fn parsed(&mut self, text: &str) -> bool {
        let Some(program) = parser::program(text) else { return false };
        program.complete_commands.iter().for_each(|list| self.list(list));
        true
    }

    fn subshell(&mut self, run: impl FnOnce(&mut Self)) {
        let parent = self.shell.clone();
        run(self);
        self.shell = parent;
    }

    fn list(&mut self, list: &CompoundList) {
        for (_, pipeline) in list.0.iter().flat_map(|item| item.0.iter()) {
            match pipeline.seq.as_slice() {
                [command] => self.command(command),
                commands => commands.iter().for_each(|command| self.subshell(|sub| sub.command(command))),
            }
        }
    }

    fn command(&mut self, command: &Command) {
        match command {
            Command::Simple(simple) => self.simple(simple),
            Command::Compound(compound, redirects) => self.compound(compound, redirects.as_ref()),
            // A function is defined to be called.
            Command::Function(function) => {
                self.subshell(|sub| sub.compound(&function.body.0, function.body.1.as_ref()));
            }
            Command::ExtendedTest(..) => {}
        }
    }

    fn compound(&mut self, compound: &CompoundCommand, redirects: Option<&RedirectList>) {
        for redirect in redirects.iter().flat_map(|list| &list.0) {
            self.redirect(redirect);
        }
        match compound {
            CompoundCommand::Arithmetic(_) => {}
            CompoundCommand::ArithmeticForClause(clause) => self.list(&clause.body.list),
            CompoundCommand::BraceGroup(group) => self.list(&group.list),
            CompoundCommand::Subshell(inner) => self.subshell(|sub| sub.list(&inner.list)),
            CompoundCommand::Coprocess(inner) => self.subshell(|sub| sub.command(&inner.body)),
            CompoundCommand::ForClause(clause) => {
                for value in clause.values.iter().flatten() {
                    self.word(&value.value);
                }
                self.shell.variables.push((clause.variable_name.clone(), UNKNOWN.into()));
                self.list(&clause.body.list);
            }
            CompoundCommand::CaseClause(clause) => {
                self.word(&clause.value.value);
                clause.cases.iter().flat_map(|case| &case.cmd).for_each(|list| self.list(list));
            }
            CompoundCommand::IfClause(clause) => {
                self.list(&clause.condition);
                self.list(&clause.then);
                for branch in clause.elses.iter().flatten() {
                    branch.condition.iter().chain([&branch.body]).for_each(|list| self.list(list));
                }
            }
            CompoundCommand::WhileClause(clause) | CompoundCommand::UntilClause(clause) => {
                self.list(&clause.0);
                self.list(&clause.1.list);
            }
        }
    }

    fn simple(&mut self, command: &SimpleCommand) {
        let mut invocation = self.invocation();
        for item in command.prefix.iter().flat_map(|prefix| &prefix.0) {
            self.item(item, &mut invocation);
        }
        invocation.words.extend(command.word_or_name.iter().map(|name| self.word(&name.value)));
        for item in command.suffix.iter().flat_map(|suffix| &suffix.0) {
            self.item(item, &mut invocation);
        }
        self.invoke(invocation);
    }

    fn invocation(&self) -> Invocation {
        let Shell { directory, gated, .. } = &self.shell;
        Invocation { words: Vec::new(), directory: directory.clone(), input: None, gated: *gated }
    }

    fn item(&mut self, item: &Item, invocation: &mut Invocation) {
        match item {
            Item::IoRedirect(redirect) => {
                invocation.input = self.redirect(redirect).or(invocation.input.take())
            }
            Item::Word(word) => invocation.words.push(self.word(&word.value)),
            Item::AssignmentWord(assignment, _) if matches!(invocation.program(), "" | "export") => {
                if let (AssignmentName::VariableName(name), AssignmentValue::Scalar(value)) =
                    (&assignment.name, &assignment.value)
                {
                    let value = self.word(&value.value);
                    let known = !assignment.append && value.len() <= VALUE_LIMIT;
                    self.shell.variables.push((name.clone(), if known { value } else { UNKNOWN.into() }));
                }
            }
            Item::AssignmentWord(_, word) => invocation.words.push(self.word(&word.value)),
            Item::ProcessSubstitution(_, inner) => {
                self.subshell(|sub| sub.list(&inner.list));
                invocation.words.push(UNKNOWN.into());
            }
        }
    }

    /// Returns the text that it feeds to the command, if any.
    fn redirect(&mut self, redirect: &IoRedirect) -> Option<String> {
        use IoFileRedirectKind::{DuplicateInput, Read};
        use IoFileRedirectTarget::{Duplicate, Fd, Filename, ProcessSubstitution};
        match redirect {
            IoRedirect::HereString(_, text) => return Some(self.word(&text.value)),
            IoRedirect::HereDocument(_, here) if here.requires_expansion => {
                let pieces = parser::here_document(&here.doc.value);
                return Some(pieces.map_or(UNKNOWN.into(), |pieces| self.pieces(&pieces)));
            }
            IoRedirect::HereDocument(_, here) => return Some(here.doc.value.clone()),
            IoRedirect::File(_, _, ProcessSubstitution(_, inner)) => {
                self.subshell(|sub| sub.list(&inner.list))
            }
            IoRedirect::File(_, Read | DuplicateInput, _) | IoRedirect::File(_, _, Fd(_)) => {}
            IoRedirect::File(_, _, Duplicate(target))
                if target.value.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-') => {}
            IoRedirect::File(_, _, Filename(target) | Duplicate(target))
            | IoRedirect::OutputAndError(target, _) => {
                let target = self.word(&target.value);
                self.effects.extend(self.invocation().path(&target).map(Effect::Write));
            }
        }
        None
    }

    fn invoke(&mut self, mut invocation: Invocation) {
        for _ in 0..DEPTH_LIMIT {
            match invocation.program() {
                "cd" | "pushd" | "popd" => return self.change_directory(&invocation),
                "eval" => return self.script(&invocation.arguments().join(" ")),
                _ => self.effects.extend(effects::of(&invocation, &self.start)),
            }
            match wrappers::unwrap(&invocation) {
                None => return,
                Some(Wrapped::Program(inner)) => invocation = inner,
                Some(Wrapped::Script(text)) => {
                    return self.subshell(|sub| {
                        (sub.shell.directory, sub.shell.gated) = (invocation.directory, invocation.gated);
                        sub.script(&text);
                    });
                }
            }
        }
    }

    fn change_directory(&mut self, invocation: &Invocation) {
        let (_, operands) = Arguments::leading(invocation.arguments(), "");
        let target = match (invocation.program(), operands.first().map(String::as_str)) {
            ("popd", _) | (_, Some("-")) => self.shell.previous_directory.take(),
            (_, Some(target)) => invocation.path(target),
            (_, None) => invocation.path(&self.variable("HOME")),
        };
        self.effects.extend(target.clone().map(Effect::Enter));
        self.shell.previous_directory = std::mem::replace(&mut self.shell.directory, target);
    }

    /// Removes quotes and expands what is known. Commands that it substitutes are read too.
    fn word(&mut self, text: &str) -> String {
        if !text.contains(['\'', '"', '\\', '$', '`', '~']) {
            return text.to_owned();
        }
        // The word parser knows no here-documents, and would take the prose of `"$(cat <<'END' ...)"` for code.
        if let Some((before, rest)) = text.split_once("$(")
            && !before.contains('\'')
            && rest.lines().next().is_some_and(|line| line.contains("<<"))
            && let Some((script, _)) = rest.rsplit_once(')')
        {
            self.subshell(|sub| sub.script(script));
            return UNKNOWN.into();
        }
        parser::word(text).map_or(UNKNOWN.into(), |pieces| self.pieces(&pieces))
    }

    fn pieces(&mut self, pieces: &[WordPieceWithSource]) -> String {
        pieces.iter().map(|piece| self.piece(&piece.piece)).collect()
    }

    fn piece(&mut self, piece: &WordPiece) -> String {
        match piece {
            WordPiece::Text(text) | WordPiece::SingleQuotedText(text) | WordPiece::AnsiCQuotedText(text) => {
                text.clone()
            }
            WordPiece::EscapeSequence(text) => text.chars().skip(1).filter(|&next| next != '\n').collect(),
            WordPiece::DoubleQuotedSequence(inner) | WordPiece::GettextDoubleQuotedSequence(inner) => {
                self.pieces(inner)
            }
            WordPiece::CommandSubstitution(script) | WordPiece::BackquotedCommandSubstitution(script) => {
                self.subshell(|sub| sub.script(script));
                UNKNOWN.into()
            }
            WordPiece::TildeExpansion(TildeExpr::Home) => self.variable("HOME"),
            WordPiece::ParameterExpansion(ParameterExpr::Parameter {
                parameter: Parameter::Named(name),
                indirect: false,
            }) => self.variable(name),
            WordPiece::TildeExpansion(_)
            | WordPiece::ParameterExpansion(_)
            | WordPiece::ArithmeticExpression(_) => UNKNOWN.into(),
        }
    }

    fn variable(&self, name: &str) -> String {
        let value = if name == "PWD" {
            self.shell.directory.as_deref().and_then(Path::to_str)
        } else {
            self.shell.variables.iter().rfind(|(known, _)| known == name).map(|(_, value)| value.as_str())
        };
        value.map_or(UNKNOWN.into(), str::to_owned)
    }
}
