//! Tells a program's options from its operands, as `getopt` would.

#[derive(Default)]
pub(super) struct Arguments<'a> {
    /// Each with its value, if it has one. `-am x` is `-a`, and `-m` with `x`.
    options: Vec<(String, Option<&'a str>)>,
    pub(super) operands: Vec<&'a str>,
}

impl<'a> Arguments<'a> {
    /// Options may stand anywhere. `valued` lists those that take a value, with spaces between.
    pub(super) fn mixed(mut words: &'a [String], valued: &str) -> Self {
        let mut arguments = Self::default();
        loop {
            let (rest, ended) = arguments.take_options(words, valued);
            let taken = if ended { rest.len() } else { rest.len().min(1) };
            arguments.operands.extend(rest[..taken].iter().map(String::as_str));
            words = &rest[taken..];
            if words.is_empty() {
                return arguments;
            }
        }
    }

    /// The options before the first operand, and all words from there on.
    pub(super) fn leading(words: &'a [String], valued: &str) -> (Self, &'a [String]) {
        let mut arguments = Self::default();
        let (rest, _) = arguments.take_options(words, valued);
        (arguments, rest)
    }

    /// Also tells whether `--` ended the options.
    fn take_options(&mut self, mut words: &'a [String], valued: &str) -> (&'a [String], bool) {
        while let [word, rest @ ..] = words
            && word.len() > 1
            && word.starts_with('-')
        {
            words = rest;
            let mut next_word = || words.split_off_first().map(String::as_str);
            if word == "--" {
                return (rest, true);
            } else if word.starts_with("--") {
                self.options.push(match word.split_once('=') {
                    Some((name, value)) => (name.to_owned(), Some(value)),
                    None if listed(valued, word) => (word.clone(), next_word()),
                    None => (word.clone(), None),
                });
                continue;
            }
            for (at, letter) in word.char_indices().skip(1) {
                let name = format!("-{letter}");
                if listed(valued, &name) {
                    let attached = &word[at + letter.len_utf8()..];
                    self.options.push((name, if attached.is_empty() { next_word() } else { Some(attached) }));
                    break;
                }
                self.options.push((name, None));
            }
        }
        (words, false)
    }

    /// Whether one of `names` is given, and not as `--name=false`.
    pub(super) fn has(&self, names: &str) -> bool {
        self.options.iter().any(|(name, value)| listed(names, name) && *value != Some("false"))
    }

    pub(super) fn values(&self, names: &str) -> impl Iterator<Item = &'a str> {
        self.options.iter().filter(move |(name, _)| listed(names, name)).filter_map(|(_, value)| *value)
    }
}

pub(super) fn listed(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|entry| entry == word)
}
