//! The end of a check's output, made fit to hand to an agent's host: short, plain and without secrets.

const LINES: usize = 60;
/// Codex moves a reason of more than about 2,500 tokens to a file.
const BYTES: usize = 4000;
const REDACTED: &str = "[redacted]";

/// Parts of a name that mark its value as a secret.
const SECRET_NAMES: [&str; 11] = [
    "token",
    "secret",
    "password",
    "passwd",
    "passphrase",
    "credential",
    "api_key",
    "apikey",
    "access_key",
    "private_key",
    "authorization",
];

/// How the tokens of well-known services begin.
const TOKEN_STARTS: [&str; 19] = [
    "ghp_",
    "gho_",
    "ghu_",
    "ghs_",
    "ghr_",
    "github_pat_",
    "glpat-",
    "sk-",
    "sk_live_",
    "rk_live_",
    "xoxb-",
    "xoxp-",
    "AKIA",
    "ASIA",
    "AIza",
    "eyJ",
    "npm_",
    "pypi-",
    "hf_",
];

/// `variables` is the environment that the check ran in.
pub(crate) fn excerpt(output: &[u8], variables: &[(String, String)]) -> String {
    // Before the cut, which could otherwise leave half a secret that nothing recognises.
    let text = redact(&plain(output), variables);
    let text = text.trim_end();
    let by_lines = text.rmatch_indices('\n').nth(LINES - 1).map_or(0, |(at, _)| at + 1);
    match by_lines.max(text.ceil_char_boundary(text.len().saturating_sub(BYTES))) {
        0 => text.to_owned(),
        start => format!("[...]\n{}", &text[start..]),
    }
}

fn plain(output: &[u8]) -> String {
    let text = String::from_utf8_lossy(output).replace("\r\n", "\n").replace('\r', "\n");
    let mut text = anstream::adapter::strip_str(&text).to_string();
    text.retain(|character| !character.is_control() || matches!(character, '\n' | '\t'));
    text
}

fn redact(text: &str, variables: &[(String, String)]) -> String {
    let mut secrets: Vec<_> = variables
        .iter()
        .filter(|(name, value)| (names_secret(name) || name.ends_with("_KEY")) && value.len() >= 6)
        .map(|(_, value)| value.as_str())
        .collect();
    secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
    let text = secrets.iter().fold(text.to_owned(), |text, secret| text.replace(secret, REDACTED));
    let mut in_key = false;
    let mut result = String::new();
    for line in text.split_inclusive('\n') {
        if line.contains("PRIVATE KEY") && line.contains("-----") {
            in_key = !line.contains("-----END");
            result.push_str(if line.contains("-----BEGIN") { "[redacted private key]\n" } else { "" });
        } else if !in_key || line.trim().contains(' ') && !line.contains(": ") {
            in_key = false;
            redact_line(line, &mut result);
        }
    }
    result
}

fn names_secret(name: &str) -> bool {
    let name = name.to_ascii_lowercase().replace('-', "_");
    SECRET_NAMES.iter().any(|part| name.contains(part))
}

fn redact_line(line: &str, result: &mut String) {
    let in_word = |character: char| character.is_ascii_alphanumeric() || "_-.+".contains(character);
    let ends_value = |character: char| character.is_whitespace() || "\"',;&".contains(character);
    let mut previous = "";
    let mut rest = line;
    while let Some(start) = rest.find(in_word) {
        let (gap, from_word) = rest.split_at(start);
        let word = &from_word[..from_word.find(|character| !in_word(character)).unwrap_or(from_word.len())];
        let value = &from_word[..from_word.find(ends_value).unwrap_or(from_word.len())];
        let joint = gap.trim_matches([' ', '"', '\'']);
        let assigned = matches!(joint, "=" | ":") && names_secret(previous) && !previous.contains('.');
        // After "token: " a message is as likely as a secret, so there the value must look like one.
        let opaque = value.len() >= 8 && value.contains(|character: char| character.is_ascii_digit());
        let secret = if (assigned && (opaque || gap.starts_with('='))) || (opaque && is_scheme(previous)) {
            Some(value)
        } else if word.len() >= 20 && TOKEN_STARTS.iter().any(|start| word.starts_with(start)) {
            Some(word)
        } else if gap == ":" && result.strip_suffix(previous).is_some_and(|before| before.ends_with("://")) {
            value.rsplit_once('@').map(|(password, _)| password).filter(|password| !password.contains('/'))
        } else {
            None
        };
        result.push_str(gap);
        result.push_str(secret.map_or(word, |_| REDACTED));
        rest = &from_word[secret.unwrap_or(word).len()..];
        previous = word;
    }
    result.push_str(rest);
}

fn is_scheme(word: &str) -> bool {
    word.eq_ignore_ascii_case("bearer") || word == "Basic"
}

#[cfg(test)]
mod tests {
    use super::excerpt;

    #[test]
    fn secrets_are_taken_out() {
        let variables = [("DEPLOY_KEY".to_owned(), "open sesame".to_owned())];
        let token = format!("ghp_{}", "a1".repeat(18));
        let key = ["-----BEGIN", "RSA PRIVATE KEY-----\nMIIE\nabcd\n-----END", "RSA PRIVATE KEY-----\nok"]
            .join(" ");
        for (output, expected) in [
            ("said open sesame twice", "said [redacted] twice"),
            ("said open \x1b[1msesame", "said [redacted]"),
            (&format!("push with {token} failed"), "push with [redacted] failed"),
            ("DB_PASSWORD=hunter make", "DB_PASSWORD=[redacted] make"),
            ("{\"api_key\": \"a1b2/c3d4==\"}", "{\"api_key\": \"[redacted]\"}"),
            ("Authorization: Bearer abc123def456", "Authorization: Bearer [redacted]"),
            ("postgres://me:p%40ss@db:5432/app", "postgres://me:[redacted]@db:5432/app"),
            (&key, "[redacted private key]\nok"),
        ] {
            assert_eq!(excerpt(output.as_bytes(), &variables), expected);
        }
    }

    #[test]
    fn ordinary_failures_stay_readable() {
        for output in [
            "test token::parses_12345 ... FAILED",
            "src/tokenizer.rs:120:15: unexpected token: semicolon",
            "tests/test_password.py::test_reset_2 FAILED",
            "GET http://localhost:8080/users/@me failed",
            "    let token = lexer.next();",
        ] {
            assert_eq!(excerpt(output.as_bytes(), &[]), output);
        }
    }

    #[test]
    fn only_the_end_is_kept() {
        let lines: String = (0..1000).map(|number| format!("line {number}\r\n")).collect();
        let kept = excerpt(lines.as_bytes(), &[]);
        assert!(kept.starts_with("[...]\nline 940\n") && kept.ends_with("line 999"), "{kept}");
        assert!(excerpt("é".repeat(9001).as_bytes(), &[]).len() < 4010);
    }
}
