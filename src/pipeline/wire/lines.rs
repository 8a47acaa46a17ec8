//! The stored form of the line proof, and of the gap round's edit.

use super::mirror::{Wire, mirror};
use crate::pipeline::event;
use crate::proof;
use crate::workspace::TreeId;

mirror! {
    /// The line proof, in the `lines` event.
    struct StoredLineProof = proof::LineProof {
        pieces: Option<StoredPieceCount>,
        unproved: Vec<StoredUnproved>,
        proved: Vec<StoredProvedLines>,
        tolerated: Vec<StoredToleratedLines>,
    }

    /// The number of a change's pieces, and of those that a test proves.
    struct StoredPieceCount = proof::PieceCount { total: usize, proved: usize, }

    /// A part of a change, or of its task, that no test proves.
    struct StoredUnproved = proof::Unproved {
        file: Option<String>,
        start: Option<usize>,
        end: Option<usize>,
        reason: StoredUnprovedReason,
        detail: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        test: Option<String>,
    }

    /// The reason why a part of a change counts as unproved.
    enum StoredUnprovedReason = proof::UnprovedReason {
        Untested, NotChecked, Stub, Litter, Import, Swallowed, Fitted, ReadsSource, Expectation,
        Order, Requirement,
    }

    /// Changed lines without which a test failed.
    struct StoredProvedLines = proof::ProvedLines {
        file: String, start: usize, end: usize, test: String,
    }

    /// Changed lines that no test proves, and that do not count as unproved.
    struct StoredToleratedLines = proof::ToleratedLines {
        file: String, start: usize, end: usize, detail: String,
    }

    /// A requirement with what became of its tests, in the `lines` event.
    struct StoredCheckedRequirement = proof::CheckedRequirement {
        text: String, tests: Vec<String>, met: Option<bool>, refusals: Vec<String>,
    }

    /// The part of the test writer's edit that a gap round keeps, in the `screened` event.
    struct StoredGapTests = event::GapTests {
        tree: TreeId, undone: Vec<String>, has_syntax_error: bool,
    }
}
