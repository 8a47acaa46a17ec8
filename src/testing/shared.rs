//! Keeps one copy of each test's result, however many test runs have it.
//!
//! A proof holds the results of several test runs at once, and nearly every test has the same
//! result in all of them.

use std::collections::HashSet;
use std::ops::Deref;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

use serde::{Deserialize, Serialize, Serializer};

use crate::runner::TestCase;

/// A test case that shares its memory with every equal one in this process.
#[derive(Debug, Clone, Deserialize)]
#[serde(from = "TestCase")]
pub struct SharedCase(Arc<TestCase>);

fn pool() -> MutexGuard<'static, HashSet<Arc<TestCase>>> {
    static POOL: LazyLock<Mutex<HashSet<Arc<TestCase>>>> = LazyLock::new(Mutex::default);
    POOL.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Frees the cases that no test run has any more.
pub(super) fn forget_unused() {
    pool().retain(|case| Arc::strong_count(case) > 1);
}

impl From<TestCase> for SharedCase {
    fn from(case: TestCase) -> Self {
        let mut pool = pool();
        if let Some(existing) = pool.get(&case) {
            return Self(Arc::clone(existing));
        }
        let case = Arc::new(case);
        pool.insert(Arc::clone(&case));
        Self(case)
    }
}

impl Deref for SharedCase {
    type Target = TestCase;

    fn deref(&self) -> &TestCase {
        &self.0
    }
}

impl Serialize for SharedCase {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(serializer)
    }
}
