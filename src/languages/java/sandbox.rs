//! What Maven, Gradle, sbt and the virtual machine need in the sandbox.

use crate::sandbox::SandboxRules;

pub static RULES: SandboxRules = SandboxRules {
    caches: &[
        (&["pom.xml", "mvn"], &["~/.m2/repository", "~/.m2/wrapper"]),
        (&["gradlew", "gradle"], &["${GRADLE_USER_HOME:-~/.gradle}"]),
        (&["build.sbt"], &["~/.ivy2", "~/.sbt/boot"]),
        (&[], &["~/.konan"]),
    ],
    macos_caches: &[],
    lock_files: &[],
    library_folders: &[".m2/repository", ".gradle/caches/modules-2"],
    credential_stores: &[],
    credential_variables: &[],
    emptied_variables: &[],
    settings_files: &[],
    session_variables: &[],
    build_folder_variables: &[],
    // Java announces this variable on stderr, so it is a last resort.
    temp_folder_option: Some(("JAVA_TOOL_OPTIONS", "-Djava.io.tmpdir=\"{}\"")),
};
