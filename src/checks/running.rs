//! Keeps track of the checks that are running side by side, for the screen.

use std::sync::{Mutex, PoisonError};

/// The names of the checks that are running, which are reported whenever one begins or ends.
pub struct RunningChecks<'a> {
    names: Mutex<Vec<String>>,
    on_activity: &'a (dyn Fn(&str) + Sync),
}

impl<'a> RunningChecks<'a> {
    pub fn new(on_activity: &'a (dyn Fn(&str) + Sync)) -> Self {
        Self { names: Mutex::default(), on_activity }
    }

    /// Counts `name` as running for as long as `work` takes.
    pub(super) fn during<T>(&self, name: String, work: impl FnOnce() -> T) -> T {
        self.change(|names| names.push(name.clone()));
        let result = work();
        self.change(|names| names.retain(|it| *it != name));
        result
    }

    fn change(&self, change: impl FnOnce(&mut Vec<String>)) {
        let mut names = self.names.lock().unwrap_or_else(PoisonError::into_inner);
        change(&mut names);
        let verb = if names.is_empty() { "" } else { "running " };
        (self.on_activity)(&format!("{verb}{}", names.join(", ")));
    }
}
