//! The syntax of Go.

use crate::syntax::{Dialect, Grammar};

pub static GRAMMAR: Grammar =
    Grammar { extensions: &["go"], empty_statement: "", dialect: Dialect::Go };
