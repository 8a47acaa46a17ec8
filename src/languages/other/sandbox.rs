//! What the tools of the other languages need in the sandbox, and where their credentials are.

use crate::sandbox::SandboxRules;

pub static RULES: SandboxRules = SandboxRules {
    caches: &[
        (&["dotnet"], &["~/.nuget/packages", "$XDG_DATA_HOME/NuGet", "~/.dotnet"]),
        (&["Gemfile"], &["~/.bundle/cache"]),
        (&["mix.exs"], &["~/.hex/packages"]),
        (&["pubspec.yaml"], &["~/.pub-cache", "~/.dart-tool"]),
        (
            &[],
            &["$NUGET_PACKAGES", "~/.cabal/packages", "~/.ccache", "~/.composer/cache", "~/.stack"],
        ),
    ],
    macos_caches: &["~/Library/Developer/Xcode/DerivedData"],
    lock_files: &[],
    library_folders: &["gems"],
    credential_stores: &["~/.gem/credentials"],
    credential_variables: &["GEM_HOST_API_KEY", "NUGET_API_KEY"],
    emptied_variables: &[],
    settings_files: &[],
    session_variables: &[],
    build_folder_variables: &[],
    temp_folder_option: None,
};
