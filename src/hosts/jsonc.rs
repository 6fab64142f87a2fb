//! Adds to and removes from a JSON text, leaving every other byte as it was. A removal undoes an addition.

use std::ops::Range;

use jsonc_parser::ast::Value as Node;
use jsonc_parser::common::Ranged;
use jsonc_parser::tokens::Token;
use jsonc_parser::{CollectOptions, CommentCollectionStrategy, ParseOptions, parse_to_ast};
use serde::Serialize;
use serde_json::Value;
use serde_json::ser::{PrettyFormatter, Serializer};

/// A place in a text is named by a JSON pointer, such as `/hooks/Stop/0`.
pub(super) struct Text {
    text: String,
    options: ParseOptions,
    value: Value,
}

/// Where an object or array lies in the text.
struct Layout {
    /// Between the brackets.
    inside: Range<usize>,
    /// Each with its key or index.
    members: Vec<(String, Range<usize>)>,
    /// Of the whole text.
    commas: Vec<usize>,
}

impl Text {
    pub(super) fn parse(text: String, comments: bool) -> Result<Self, String> {
        let options = ParseOptions {
            allow_comments: comments,
            allow_loose_object_property_names: false,
            allow_trailing_commas: false,
            allow_missing_commas: false,
            allow_single_quoted_strings: false,
            allow_hexadecimal_numbers: false,
            allow_unary_plus_numbers: false,
            allow_bare_decimal_point_numbers: false,
            allow_non_finite_numbers: false,
            allow_extended_string_escapes: false,
        };
        let mut parsed = Self { text, options, value: Value::Null };
        parsed.refresh()?;
        Ok(parsed)
    }

    pub(super) fn as_str(&self) -> &str {
        &self.text
    }

    pub(super) fn value(&self) -> &Value {
        &self.value
    }

    fn refresh(&mut self) -> Result<(), String> {
        let parsed = parse_to_ast(&self.text, &CollectOptions::default(), &self.options);
        self.value = parsed.map_err(|error| error.to_string())?.value.map_or(Value::Null, Value::from);
        Ok(())
    }

    /// Adds a last member to the object (with a `key`) or array at `pointer`.
    pub(super) fn append(&mut self, pointer: &str, key: Option<&str>, value: &Value) -> Result<(), String> {
        let Layout { inside, members, .. } = self.layout(pointer)?;
        let line_end = if self.text.contains("\r\n") { "\r\n" } else { "\n" };
        let step = self.indent_step();
        let outer = self.indent_at(inside.start).to_owned();
        let on_one_line = match members.last() {
            Some(_) => !self.text[inside.clone()].contains('\n'),
            None => self.text[inside.end + 1..].lines().next().is_some_and(|rest| rest.contains('}')),
        };
        let label = key.map_or(String::new(), |key| format!("{}: ", Value::from(key)));
        let end = inside.start + self.text[inside.clone()].trim_end().len();
        let addition = if on_one_line {
            format!("{label}{value}")
        } else {
            let indent = match members.last() {
                Some((_, last)) => self.indent_at(last.start).to_owned(),
                None => format!("{outer}{step}"),
            };
            let closing = if inside.is_empty() { format!("{line_end}{outer}") } else { String::new() };
            format!("\n{label}{}", pretty(value, &step)?).replace('\n', &format!("{line_end}{indent}"))
                + &closing
        };
        self.text.insert_str(end, &addition);
        if let Some((_, last)) = members.last() {
            self.text.insert(last.end, ',');
        }
        self.refresh()
    }

    pub(super) fn remove(&mut self, pointer: &str) -> Result<(), String> {
        let (parent, name) = pointer.rsplit_once('/').ok_or("the whole text cannot be removed")?;
        let Layout { inside, members, commas } = self.layout(parent)?;
        let index = members.iter().rposition(|(key, _)| key == name).ok_or_else(|| missing(pointer))?;
        let member = &members[index].1;
        let mut cut = self.text[..member.start].trim_end().len()..member.end;
        let rest = &self.text[cut.end..inside.end];
        if members.len() == 1 && cut.start == inside.start && rest.trim().is_empty() {
            cut.end = inside.end;
        } else if !rest.trim_start_matches([',', ' ', '\t']).starts_with(['\r', '\n']) {
            // The line end before the member may be what ends a comment.
            cut.start = member.start;
        }
        let comma = if index + 1 < members.len() {
            commas.into_iter().find(|comma| *comma >= member.end)
        } else {
            commas.into_iter().rfind(|comma| (inside.start..member.start).contains(comma))
        };
        let mut cuts = Vec::from_iter(comma.map(|comma| comma..comma + 1).into_iter().chain([cut]));
        cuts.sort_by_key(|cut| cut.start);
        cuts.into_iter().rev().for_each(|cut| self.text.replace_range(cut, ""));
        self.refresh()
    }

    fn layout(&self, pointer: &str) -> Result<Layout, String> {
        let collect = CollectOptions { comments: CommentCollectionStrategy::Off, tokens: true };
        let parsed = parse_to_ast(&self.text, &collect, &self.options).map_err(|error| error.to_string())?;
        let mut node = parsed.value.as_ref().ok_or_else(|| missing(pointer))?;
        for name in pointer.split('/').skip(1) {
            // Of two equal keys, hosts read the last.
            node =
                members(node).into_iter().rfind(|(key, ..)| key == name).ok_or_else(|| missing(pointer))?.2;
        }
        let tokens = parsed.tokens.iter().flatten();
        Ok(Layout {
            inside: node.start() + 1..node.end() - 1,
            members: members(node).into_iter().map(|(key, range, _)| (key, range)).collect(),
            commas: tokens
                .filter(|token| token.token == Token::Comma)
                .map(|token| token.range.start)
                .collect(),
        })
    }

    /// The white space that starts the line of `position`.
    fn indent_at(&self, position: usize) -> &str {
        indent_of(self.text[..position].rsplit('\n').next().unwrap_or(""))
    }

    fn indent_step(&self) -> String {
        let keys = self.text.lines().filter(|line| line.trim_start().starts_with('"'));
        keys.map(indent_of).find(|indent| !indent.is_empty()).unwrap_or("  ").to_owned()
    }
}

fn indent_of(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

fn members<'n, 't>(node: &'n Node<'t>) -> Vec<(String, Range<usize>, &'n Node<'t>)> {
    if let Node::Object(object) = node {
        let properties = object.properties.iter();
        properties
            .map(|it| (it.name.as_str().to_owned(), it.name.start()..it.value.end(), &it.value))
            .collect()
    } else {
        let elements = node.as_array().into_iter().flat_map(|array| &array.elements).enumerate();
        elements.map(|(index, it)| (index.to_string(), it.start()..it.end(), it)).collect()
    }
}

fn missing(pointer: &str) -> String {
    format!("there is nothing at {pointer:?}")
}

fn pretty(value: &Value, step: &str) -> Result<String, String> {
    let mut bytes = Vec::new();
    let mut serializer =
        Serializer::with_formatter(&mut bytes, PrettyFormatter::with_indent(step.as_bytes()));
    value.serialize(&mut serializer).map_err(|error| error.to_string())?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
