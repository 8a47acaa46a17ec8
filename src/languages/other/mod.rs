//! The languages of which Karajan knows only the names of files and folders.

use super::Language;

pub static LANGUAGE: Language = Language { name: "other", grammars: &[] };
