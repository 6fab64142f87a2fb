//! What to do at a stop in an enrolled work tree, as a pure function of what is on record and what was
//! measured.

/// How the tree stands to the baseline of the session's hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Baseline {
    Same,
    /// Other content, no baseline, or a tree that could not be measured.
    NotSame,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Trust {
    Intact,
    /// A changed pin, or a damaged or mismatched enrolment.
    Broken,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Facts {
    pub(crate) trust: Trust,
    /// If not, `locks_intact`, `passes` and `baseline` prove nothing, whatever they say.
    pub(crate) measured: bool,
    pub(crate) locks_intact: bool,
    /// Each required check has a pass for this tree.
    pub(crate) passes: bool,
    pub(crate) baseline: Baseline,
    /// Another session's hold is open on other content.
    pub(crate) held_by_others: bool,
    pub(crate) attempts_left: bool,
    /// This very content has failed the checks.
    pub(crate) failed_before: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Decision {
    /// Allow, and lift all holds on the work tree.
    Verified,
    /// Allow, and lift this session's hold. With `held`, say that the tree is not verified.
    Unchanged { held: bool },
    /// Allow, say so, and keep the hold.
    NotVerified(Obstacle),
    /// Spend an attempt, then block.
    Block(Obstacle),
    /// Run the missing checks. With `spend`, reserve an attempt first and block if they fail; without,
    /// a failure is allowed as not verified.
    Run { spend: bool },
}

/// What stands in the way of a pass, known without running anything.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Obstacle {
    BrokenTrust,
    Unmeasured,
    ChangedLock,
    FailedBefore,
}

pub(crate) fn decide(facts: Facts) -> Decision {
    let sound = facts.measured && facts.locks_intact;
    let obstacle = if facts.measured { Obstacle::ChangedLock } else { Obstacle::Unmeasured };
    match facts.trust {
        // With broken trust a pass proves nothing: it may be the pass of an edited pin.
        Trust::Intact if sound && facts.passes => Decision::Verified,
        Trust::Intact | Trust::Broken if sound && facts.baseline == Baseline::Same => {
            Decision::Unchanged { held: facts.held_by_others }
        }
        Trust::Broken => Decision::NotVerified(Obstacle::BrokenTrust),
        Trust::Intact => match (sound, facts.attempts_left) {
            (false, true) => Decision::Block(obstacle),
            (false, false) => Decision::NotVerified(obstacle),
            (true, false) if facts.failed_before => Decision::NotVerified(Obstacle::FailedBefore),
            (true, spend) => Decision::Run { spend },
        },
    }
}

#[cfg(test)]
mod tests {
    use super::Decision::*;
    use super::Obstacle::*;
    use super::*;

    /// An agent edited an enrolled tree, and nothing else happened.
    const EDITED: Facts = Facts {
        trust: Trust::Intact,
        measured: true,
        locks_intact: true,
        passes: false,
        baseline: Baseline::NotSame,
        held_by_others: false,
        attempts_left: true,
        failed_before: false,
    };
    const SAME: Facts = Facts { baseline: Baseline::Same, ..EDITED };
    const PASSED: Facts = Facts { passes: true, ..EDITED };
    const SPENT: Facts = Facts { attempts_left: false, ..EDITED };

    #[test]
    fn the_table() {
        for (facts, expected) in [
            (PASSED, Verified),
            (Facts { held_by_others: true, baseline: Baseline::Same, ..PASSED }, Verified),
            (Facts { attempts_left: false, failed_before: true, ..PASSED }, Verified),
            (Facts { locks_intact: false, ..PASSED }, Block(ChangedLock)),
            (Facts { trust: Trust::Broken, ..PASSED }, NotVerified(BrokenTrust)),
            (Facts { measured: false, ..PASSED }, Block(Unmeasured)),
            (SAME, Unchanged { held: false }),
            (Facts { failed_before: true, attempts_left: false, ..SAME }, Unchanged { held: false }),
            (Facts { held_by_others: true, ..SAME }, Unchanged { held: true }),
            (Facts { trust: Trust::Broken, ..SAME }, Unchanged { held: false }),
            (Facts { locks_intact: false, ..SAME }, Block(ChangedLock)),
            (Facts { measured: false, ..SAME }, Block(Unmeasured)),
            (Facts { trust: Trust::Broken, ..EDITED }, NotVerified(BrokenTrust)),
            (Facts { trust: Trust::Broken, locks_intact: false, ..EDITED }, NotVerified(BrokenTrust)),
            (EDITED, Run { spend: true }),
            (Facts { failed_before: true, ..EDITED }, Run { spend: true }),
            (SPENT, Run { spend: false }),
            (Facts { failed_before: true, ..SPENT }, NotVerified(FailedBefore)),
            (Facts { locks_intact: false, ..SPENT }, NotVerified(ChangedLock)),
            (Facts { measured: false, ..SPENT }, NotVerified(Unmeasured)),
        ] {
            assert_eq!(decide(facts), expected, "{facts:?}");
        }
    }

    #[test]
    fn no_facts_give_a_false_pass_an_untrusted_run_or_a_free_block() {
        for trust in [Trust::Intact, Trust::Broken] {
            for bits in 0..1 << 7 {
                let bit = |place: u8| bits >> place & 1 == 1;
                let facts = Facts {
                    trust,
                    measured: bit(0),
                    locks_intact: bit(1),
                    passes: bit(2),
                    baseline: if bit(3) { Baseline::Same } else { Baseline::NotSame },
                    held_by_others: bit(4),
                    attempts_left: bit(5),
                    failed_before: bit(6),
                };
                let (sound, trusted) = (facts.measured && facts.locks_intact, trust == Trust::Intact);
                let justified = match decide(facts) {
                    Verified => trusted && sound && facts.passes,
                    Unchanged { held } => sound && bit(3) && held == facts.held_by_others,
                    Block(_) => facts.attempts_left,
                    Run { spend } => trusted && spend == facts.attempts_left,
                    NotVerified(_) => !trusted || !facts.attempts_left,
                };
                assert!(justified, "{facts:?}");
            }
        }
    }
}
