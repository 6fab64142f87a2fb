//! At a prompt: a session without a hold opens one, with the tree as its baseline.

use super::assessment::Assessment;
use super::{Gauge, Hook, Visit};

pub(crate) fn start(visit: &Visit, gauge: &Gauge) {
    let mut trees = visit.guarded();
    // A record that cannot be read is the stop's to report.
    visit.add_named_earlier(&mut trees);
    for guarded in trees.iter().filter(|guarded| !guarded.tree.is_retired()) {
        visit.fired(Hook::Start, &guarded.tree);
        // Sessions without a name cannot be told apart, so none of them may rely on a baseline.
        if visit.event.session.is_none() || guarded.is_held_by(&visit.session) {
            continue;
        }
        let assessment = Assessment::take(visit.store, gauge, &guarded.tree, &guarded.enrolment);
        let baseline = assessment.content().map(str::to_owned);
        visit.note(Hook::Start, &guarded.tree, |holds| holds.begin(&visit.session, baseline));
    }
}
