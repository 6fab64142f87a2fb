//! The count that has to add up before anything is called CLEAN or given a stamp.

use super::gap::{Gap, GapKind};

/// What was due is counted from the trees and listings, apart from what was done.
#[derive(Clone, Debug, Default)]
pub(crate) struct Ledger {
    pub(super) committed_due: u64,
    pub(super) committed_settled: u64,
    /// Directories to visit, and the names in them.
    pub(super) steps_due: u64,
    pub(super) steps_done: u64,
    pub(super) gaps: Vec<Gap>,
    pub(crate) files_read: u64,
    pub(crate) bytes_read: u64,
}

/// Proof that every path was accounted for. Only [`Ledger::close`] makes one.
pub(crate) struct FullAccount(());

impl Ledger {
    pub(crate) fn failed(gap: Gap) -> Self {
        Self { gaps: vec![gap], ..Self::default() }
    }

    pub(super) fn absorb(&mut self, other: Self) {
        self.committed_due += other.committed_due;
        self.committed_settled += other.committed_settled;
        self.steps_due += other.steps_due;
        self.steps_done += other.steps_done;
        self.files_read += other.files_read;
        self.bytes_read += other.bytes_read;
        self.gaps.extend(other.gaps);
    }

    pub(super) fn adds_up(&self) -> bool {
        self.steps_due > 0
            && self.steps_done == self.steps_due
            && self.committed_settled == self.committed_due
    }

    /// The gaps are sorted, and there is at least one.
    pub(crate) fn close(mut self) -> Result<FullAccount, Vec<Gap>> {
        if self.gaps.is_empty() {
            return if self.adds_up() {
                Ok(FullAccount(()))
            } else {
                Err(vec![Gap::new(
                    b"",
                    GapKind::Limit,
                    "the measurement ended before every path was accounted for",
                )])
            };
        }
        self.gaps.sort();
        self.gaps.dedup();
        Err(self.gaps)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn closes_only_when_all_that_was_due_is_done() {
        let whole = Ledger {
            committed_due: 2,
            committed_settled: 2,
            steps_due: 3,
            steps_done: 3,
            ..Ledger::default()
        };
        assert!(whole.clone().close().is_ok());
        assert!(Ledger::default().close().is_err());
        assert!(Ledger { committed_settled: 1, ..whole.clone() }.close().is_err());
        assert!(Ledger { committed_settled: 3, ..whole.clone() }.close().is_err());
        assert!(Ledger { steps_done: 2, ..whole.clone() }.close().is_err());
        assert!(Ledger { gaps: vec![Gap::new(b"a", GapKind::Unreadable, "")], ..whole }.close().is_err());
    }
}
