//! The stamp, `head:count.digest@project`, and what two of them say of each other.

use std::fmt;
use std::str::FromStr;

use hex::FromHex;
use serde::{Deserialize, Serialize};

use crate::repo::ObjectId;

/// A fingerprint in at most 160 characters. It is written with `Display` and read with `parse`.
///
/// Two stamps are compared with [`Stamp::compare`], which can also answer that they do not compare.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(description = "head:count.digest@project"))]
#[serde(into = "String", try_from = "String")]
pub struct Stamp {
    pub(crate) head: ObjectId,
    pub(crate) count: u64,
    pub(crate) digest: [u8; 24],
    pub(crate) project: [u8; 16],
}

/// Why a text is not a stamp.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum StampError {
    /// It is over 160 characters.
    #[error("the stamp is over the limit of 160 characters")]
    TooLong,
    /// It lacks `@project`.
    #[error("the stamp names no project")]
    NoProject,
    /// It is what `treeproof fingerprint` prints in place of a stamp.
    #[error("the stamp is UNKNOWN: the tree was not measured when it was taken")]
    Unmeasured,
    /// It has some other form.
    #[error("the stamp is not of the form head:count.digest@project")]
    Malformed,
}

/// Whether a tree is the one that a stamp was taken of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub enum Comparison {
    /// The project and the content are the same, and so is HEAD unless it was left out.
    Unchanged,
    /// The project is the same, and something else is not.
    Changed {
        /// Whether HEAD is another commit.
        head: bool,
        /// Whether the files differ.
        content: bool,
    },
}

/// The stamps are of different work trees, or cover different parts of one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the stamps are of different work trees, or were taken with different pathspecs or --ignored")]
#[non_exhaustive]
pub struct OtherProject;

/// What two stamps must share to be UNCHANGED.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Basis {
    /// The commit and the files.
    #[default]
    HeadAndContent,
    /// The files alone, so that a commit in between changes nothing.
    Content,
}

impl Stamp {
    const LONGEST: usize = 160;

    /// The commit id in hex; all zeros before the first commit.
    pub fn head(&self) -> String {
        self.head.to_string()
    }

    /// The number of files.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// The hash of the files' names, types and content, in hex. It is the same in any checkout.
    pub fn digest(&self) -> String {
        hex::encode(self.digest)
    }

    /// The hash of the work tree's path and of what was covered, in hex.
    pub fn project(&self) -> String {
        hex::encode(self.project)
    }

    /// Compares two stamps of one project.
    pub fn compare(&self, other: &Self, basis: Basis) -> Result<Comparison, OtherProject> {
        if self.project != other.project {
            return Err(OtherProject);
        }
        let head = self.head != other.head;
        let content = (self.count, self.digest) != (other.count, other.digest);
        let has_changed = content || (head && basis == Basis::HeadAndContent);
        Ok(if has_changed { Comparison::Changed { head, content } } else { Comparison::Unchanged })
    }
}

impl fmt::Display for Stamp {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}:{}.{}@{}", self.head, self.count, self.digest(), self.project())
    }
}

impl FromStr for Stamp {
    type Err = StampError;

    /// Letter case, a byte order mark and surrounding white space do not matter.
    fn from_str(text: &str) -> Result<Self, StampError> {
        let text = text.trim_start_matches('\u{feff}').trim();
        if text.len() > Self::LONGEST {
            return Err(StampError::TooLong);
        }
        if text.eq_ignore_ascii_case("unknown") {
            return Err(StampError::Unmeasured);
        }
        let (tree, project) = text.split_once('@').unwrap_or((text, ""));
        let parts = || {
            let (head, rest) = tree.split_once(':')?;
            let (digits, digest) = rest.split_once('.')?;
            let count = digits.parse().ok().filter(|count: &u64| count.to_string() == digits)?;
            Some((ObjectId::from_hex(head.as_bytes()).ok()?, count, FromHex::from_hex(digest).ok()?))
        };
        let (head, count, digest) = parts().ok_or(StampError::Malformed)?;
        if project.is_empty() {
            return Err(StampError::NoProject);
        }
        Ok(Self {
            head,
            count,
            digest,
            project: FromHex::from_hex(project).map_err(|_| StampError::Malformed)?,
        })
    }
}

impl TryFrom<String> for Stamp {
    type Error = StampError;

    fn try_from(text: String) -> Result<Self, StampError> {
        text.parse()
    }
}

impl From<Stamp> for String {
    fn from(stamp: Stamp) -> Self {
        stamp.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LONGEST: Stamp = Stamp {
        head: ObjectId::Sha256([0xab; 32]),
        count: crate::limits::PATHS,
        digest: [0xcd; 24],
        project: [0xef; 16],
    };

    #[test]
    fn the_longest_stamp_fits_and_reads_back() {
        let text = LONGEST.to_string();
        assert_eq!(text.len(), 154);
        assert_eq!(text.parse(), Ok(LONGEST));
        assert_eq!(format!("\u{feff} {}\r\n", text.to_uppercase()).parse(), Ok(LONGEST));
    }

    #[test]
    fn each_fault_has_its_error() {
        let text = LONGEST.to_string();
        for (from, to, error) in [
            (":5", ":5000000005", StampError::TooLong),
            (&text[121..], "", StampError::NoProject),
            (&text[122..], "", StampError::NoProject),
            (&text, "UNKNOWN", StampError::Unmeasured),
            (&text, "", StampError::Malformed),
            (":5", ":05", StampError::Malformed),
            (":5", ":+5", StampError::Malformed),
            ("b:", ":", StampError::Malformed),
            ("d@", "g@", StampError::Malformed),
            ("@ef", "@", StampError::Malformed),
        ] {
            assert_eq!(text.replace(from, to).parse::<Stamp>(), Err(error), "{from} to {to}");
        }
    }

    #[test]
    fn compares_project_then_content_then_head() {
        let moved = Stamp { head: ObjectId::Sha256([1; 32]), ..LONGEST };
        let changed = |head, content| Ok(Comparison::Changed { head, content });
        assert_eq!(LONGEST.compare(&moved, Basis::HeadAndContent), changed(true, false));
        assert_eq!(LONGEST.compare(&moved, Basis::Content), Ok(Comparison::Unchanged));
        assert_eq!(LONGEST.compare(&Stamp { count: 1, ..LONGEST }, Basis::Content), changed(false, true));
        assert_eq!(LONGEST.compare(&Stamp { digest: [0; 24], ..moved }, Basis::Content), changed(true, true));
        assert_eq!(
            LONGEST.compare(&Stamp { project: [0; 16], ..LONGEST }, Basis::Content),
            Err(OtherProject)
        );
    }
}
