//! The syntax of Rust.

use crate::syntax::{Dialect, Grammar};

pub static GRAMMAR: Grammar =
    Grammar { extensions: &["rs"], empty_statement: "", dialect: Dialect::Rust };
