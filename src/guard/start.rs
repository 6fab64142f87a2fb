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
        if visit.event.session.is_none() {
            continue;
        }
        let assessment = Assessment::take(visit.store, gauge, &guarded.tree, &guarded.enrolment);
        let (content, is_verified) = (assessment.content(), assessment.is_verified(visit.store));
        visit.note(Hook::Start, &guarded.tree, |holds| {
            // `treeproof run` cannot do this itself: its shell may have other variables than the hooks have.
            if is_verified {
                holds.lift_all(content);
            }
            holds.begin(&visit.session, content.map(str::to_owned));
        });
    }
}
