//! Everything that Karajan knows about particular languages, in one folder for each.

pub use crate::runner::Suite;

/// Declares the folder of each language, and lists their `LANGUAGE` values in [`ALL`].
macro_rules! languages {
    ($($folder:ident,)*) => {
        $(mod $folder;)*

        /// Every language. Where several could answer a question, the first one does.
        pub static ALL: &[&Language] = &[$(&$folder::LANGUAGE),*];
    };
}

languages! {
    python,
    rust,
    javascript,
    go,
    java,
    other,
}

/// What Karajan knows about one language.
///
/// No field has a default, so the compiler asks a new language for all of them.
pub struct Language {
    /// The name that the user sees, such as "Python".
    pub name: &'static str,
}
