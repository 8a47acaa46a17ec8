//! The files of Java, Kotlin, Groovy and Scala: their names, and what `pom.xml` says of tests.

use crate::languages::files::{Convention::*, FileRules};
use crate::languages::manifest::{ManifestPart, lines_between};

const EXTENSIONS: &str = "groovy java kt kts scala";

pub static RULES: FileRules = FileRules {
    extensions: EXTENSIONS,
    test_names: "",
    // These are Gradle's source sets. Maven's `src/test` needs no entry.
    test_folders: "src/*Test/groovy src/*Test/java src/*Test/kotlin src/*Test/resources \
                   src/*Test/scala src/testFixtures/groovy src/testFixtures/java \
                   src/testFixtures/kotlin src/testFixtures/resources src/testFixtures/scala",
    runner_settings: "jvm.config maven.config",
    linter_settings: "",
    build_files: "*.gradle *.gradle.kts build.sbt",
    manifest_readers: &[("pom.xml", ManifestPart::TestSettings, maven_test_settings)],
    read_imports: None,
    locate_module: None,
    is_declared_test: None,
    module_folder: None,
    suppressions: &[],
    conventions: |kind| match kind {
        SlashComments => EXTENSIONS,
        ProductFolder => "*src/main",
        TopAuxiliaryFile => "gradlew gradlew.bat mvnw mvnw.cmd",
        QuotedValues => "java kt kts scala",
        RelatedExtension | DashComments | Declarations | InlinedDeclaration | VersionFile
        | VersionConstant | LikelyTest | AlwaysTest | SpecExtension | InlineTestExtension
        | InlineTestMarker | RunnerHook | RunnerModule | Interpreter | CommonTestWord
        | BuildHelper | AuxiliaryFile | SampleFolder | ToolingFolder | UnbuiltFolder
        | LoadingWord | FolderModule | PackageInitializer | FolderScope | CompiledEnding
        | BareNameIsPackage | SearchPath | UncheckedFolder | TaskFile | ProgramFolder
        | CheckVariable | PluginHost | AttributeStart | SampleWord | InstalledFolder => "",
    },
};

/// The lines that skip or select tests, and the settings of the Surefire plug-in.
fn maven_test_settings(text: &str) -> Vec<String> {
    let switches = ["<skipTests", "<maven.test.", "<testSourceDirectory", "<test>"];
    let lines = text.lines().filter(|line| switches.iter().any(|it| line.contains(it)));
    let plugin = lines_between(text, "<artifactId>maven-surefire-plugin", "</plugin>");
    lines.map(|line| line.trim().to_owned()).chain(plugin).collect()
}
