//! The bounds of a measurement. Past one, the answer is UNKNOWN and names it.

use std::time::Duration;

const MIB: u64 = 1024 * 1024;

pub(crate) const PATHS: u64 = 5_000_000;
pub(crate) const PATH_BYTES: u64 = 512 * MIB;
pub(crate) const DIRECTORY_DEPTH: usize = 2048;
pub(crate) const REPOSITORY_DEPTH: usize = 32;
pub(crate) const RULE_FILE_BYTES: u64 = 100 * MIB;
pub(crate) const RULES: usize = 1_000_000;
pub(crate) const INCLUDE_DEPTH: usize = 10;
pub(crate) const INCLUDES: usize = 1000;
pub(crate) const INDEX_BYTES: u64 = 2048 * MIB;
pub(crate) const PACKED_REFS_BYTES: u64 = 2048 * MIB;
pub(crate) const OBJECT_BYTES: u64 = 256 * MIB;
pub(crate) const TREE_BYTES: u64 = 512 * MIB;
pub(crate) const FINDING_BYTES: u64 = 256 * MIB;
pub(crate) const TIMEOUT: Duration = Duration::from_secs(600);

/// A bound that was passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Limit {
    #[error("over the limit of 5,000,000 paths")]
    Paths,
    #[error("over the limit of 512 MiB of path names")]
    PathBytes,
    #[error("over the limit of 2,048 levels of directories")]
    DirectoryDepth,
    #[error("over the limit of 32 levels of nested repositories")]
    RepositoryDepth,
    #[error("over the limit of 100 MiB for a rule or config file")]
    RuleFileBytes,
    #[error("over the limit of 1,000,000 words in a rule or config file")]
    Rules,
    #[error("over the limit of 10 levels or 1,000 files of config includes")]
    Includes,
    #[error("over the limit of 2 GiB for the index")]
    IndexBytes,
    #[error("over the limit of 2 GiB for packed refs")]
    PackedRefsBytes,
    #[error("over the limit of 256 MiB for a commit or tree")]
    ObjectBytes,
    #[error("over the limit of 512 MiB for the trees of a commit")]
    TreeBytes,
    #[error("over the limit of 256 MiB of findings, so not all are listed")]
    FindingBytes,
    #[error("over the time limit (--timeout) of {0:?}")]
    Timeout(Duration),
}

/// Refuses a rule or config file whose parsed form would be many times its size.
pub(crate) fn check_rule_count(text: &[u8]) -> Result<(), Limit> {
    let is_rule = |line: &&[u8]| !matches!(line.trim_ascii_start().first(), None | Some(b'#' | b';'));
    // One line can hold any number of attributes or config sections.
    let mut words = bstr::ByteSlice::lines(text)
        .filter(is_rule)
        .flat_map(|line| line.split(|&byte| byte.is_ascii_whitespace() || byte == b']'))
        .filter(|word| !word.is_empty());
    if text.len() > RULES && words.nth(RULES).is_some() {
        return Err(Limit::Rules);
    }
    Ok(())
}
