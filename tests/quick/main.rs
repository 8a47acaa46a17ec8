//! The quick tier: the real binary with scripted agents. Needs only cargo and git.
