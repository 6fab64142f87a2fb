//! Which checks are asked for, and in what order.

use super::{Check, Policy};

impl Policy {
    /// The checks that the Stop guard requires, in the order to run them.
    pub(crate) fn guard_checks(&self) -> Vec<(&str, &Check)> {
        self.select(self.guard.require.as_deref())
    }

    /// The checks that the release gate requires, in the order to run them.
    pub(crate) fn release_checks(&self) -> Vec<(&str, &Check)> {
        self.select(self.release.as_ref().and_then(|release| release.require.as_deref()))
    }

    /// The checks with these names, in their order and each once; all of them for `None`. A name in a
    /// `require` is always a check's, since [`Policy::parse`] refuses any other.
    pub(crate) fn select(&self, names: Option<&[String]>) -> Vec<(&str, &Check)> {
        let mut checks: Vec<_> = self.checks.iter().map(|(name, check)| (name.as_str(), check)).collect();
        if let Some(names) = names {
            let place = |name: &str| names.iter().position(|required| required == name);
            checks.retain(|(name, _)| place(name).is_some());
            checks.sort_by_key(|(name, _)| place(name));
        }
        checks
    }
}
