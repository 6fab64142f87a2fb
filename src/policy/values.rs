//! Values of the policy that have a syntax or a range of their own.

use std::fmt;

use serde::de::{Error, SeqAccess, Visitor, value::SeqAccessDeserializer};
use serde::{Deserialize, Deserializer, Serialize};

/// A check's command.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(untagged)]
pub(crate) enum Run {
    /// A script for the shell.
    Shell(String),
    /// A program and its arguments.
    Arguments(Vec<String>),
}

impl<'de> Deserialize<'de> for Run {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(RunVisitor)
    }
}

struct RunVisitor;

impl<'de> Visitor<'de> for RunVisitor {
    type Value = Run;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a string for the shell, or an array of arguments")
    }

    fn visit_str<E: Error>(self, script: &str) -> Result<Run, E> {
        not_blank(script).map(|()| Run::Shell(script.to_owned()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Run, A::Error> {
        let words = Vec::<String>::deserialize(SeqAccessDeserializer::new(items))?;
        not_blank(words.first().map_or("", String::as_str)).map(|()| Run::Arguments(words))
    }
}

/// The shell runs an empty script with success, which would be a check that cannot fail.
fn not_blank<E: Error>(command: &str) -> Result<(), E> {
    if command.trim().is_empty() { Err(E::custom("`run` is empty; give it a command")) } else { Ok(()) }
}

pub(super) fn attempts<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u32, D::Error> {
    match i64::deserialize(deserializer)? {
        count @ 1..=10 => Ok(count as u32),
        count => Err(Error::custom(format!("`attempts` is {count}; it must be from 1 to 10"))),
    }
}

pub(super) fn variables<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    let names = Vec::<String>::deserialize(deserializer)?;
    // Such a name is never set, so the variable that was meant would silently not count.
    let never_set = |name: &String| {
        name.is_empty() || name.contains(['=', '$', '*', '\0']) || name.contains(char::is_whitespace)
    };
    match names.iter().position(never_set) {
        // The entry is not repeated, since `NAME=value` may hold a secret.
        Some(index) => Err(Error::custom(format!(
            "entry {} of `env` is not a variable's name; write the bare name, such as \"RUSTFLAGS\"",
            index + 1
        ))),
        None => Ok(names),
    }
}

pub(super) mod timeout {
    use std::fmt;
    use std::time::Duration;

    use serde::de::{Error, Unexpected, Visitor};
    use serde::{Deserializer, Serialize, Serializer};

    const LONGEST: Duration = Duration::from_secs(365 * 24 * 60 * 60);

    pub(crate) fn serialize<S: Serializer>(value: &Option<Duration>, out: S) -> Result<S::Ok, S::Error> {
        value.map(|duration| humantime::format_duration(duration).to_string()).serialize(out)
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Duration>, D::Error> {
        match from.deserialize_any(TimeoutVisitor)? {
            Duration::ZERO => Err(Error::custom("`timeout` is zero; leave it out for no limit")),
            duration if duration > LONGEST => Err(Error::custom("`timeout` is over a year")),
            duration => Ok(Some(duration)),
        }
    }

    struct TimeoutVisitor;

    impl Visitor<'_> for TimeoutVisitor {
        type Value = Duration;

        fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
            f.write_str("a duration such as \"90s\" or \"5m\", or a number of seconds")
        }

        fn visit_i64<E: Error>(self, seconds: i64) -> Result<Duration, E> {
            let seconds =
                seconds.try_into().map_err(|_| E::invalid_value(Unexpected::Signed(seconds), &self));
            seconds.map(Duration::from_secs)
        }

        fn visit_str<E: Error>(self, text: &str) -> Result<Duration, E> {
            match text.trim().parse() {
                Ok(seconds) => self.visit_i64(seconds),
                Err(_) => humantime::parse_duration(text.trim())
                    .map_err(|_| E::invalid_value(Unexpected::Str(text), &self)),
            }
        }
    }
}
