//! What a CLI tells only in its files, and not in its output.

use super::transcript::Transcript;

/// A follower of the files that a CLI writes during one call. It cannot fail the call by an error
/// of its own: what it cannot read stays unknown.
pub trait FileWatcher {
    /// Called after each piece of output, and many times a second while the CLI is silent.
    fn poll(&mut self, _transcript: &mut Transcript) {}

    /// Called once the CLI has ended, in whatever way.
    fn finish(&mut self, transcript: &mut Transcript);
}
