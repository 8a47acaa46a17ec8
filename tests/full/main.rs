//! The full tier: the real binary with the pinned outside tools. Run it with `scripts/test`.
