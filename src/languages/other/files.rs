//! The names of files and folders in the languages that have no folder of their own.

use crate::languages::files::{Convention::*, FileRules};

pub static RULES: FileRules = FileRules {
    extensions: "bash bats c cc clj cpp cs cxx dart elm erl ex exs feature fs h hpp hs jl lua m ml \
                 mm nim php pl pm ps1 r rb sh swift t vb zig zsh",
    test_names: "*_spec.rb *_test.rb *_test.exs *_test.dart *.bats *.feature *.t",
    test_folders: "step_definitions Tests *.Test *.Tests *.UnitTests *.IntegrationTests \
                   *.FunctionalTests *.Specs",
    runner_settings: "",
    linter_settings: "",
    build_files: "configure.ac MODULE.bazel SConstruct *.csproj *.fsproj *.vbproj *.sln mix.exs \
                  Package.swift *.cabal dune-project build.zig *.gemspec pubspec.yaml project.clj \
                  deps.edn rebar.config Makefile.PL",
    manifest_readers: &[],
    read_imports: None,
    locate_module: None,
    is_declared_test: None,
    module_folder: None,
    suppressions: &[],
    conventions: |kind| match kind {
        SlashComments => "c cc cpp cs cxx dart h hpp m mm php swift zig",
        DashComments => "elm hs lua",
        SpecExtension => "lua rb",
        InlineTestExtension => "clj d erl ex hs jl ml nim rkt zig",
        Interpreter => "perl ruby",
        BuildHelper => BUILD_HELPERS,
        SampleFolder => "*.Benchmarks",
        LoadingWord => "dofile include_once require_once require_relative",
        QuotedValues => "c cpp cs dart ex exs h lua php r rb swift",
        RelatedExtension | Declarations | InlinedDeclaration | VersionFile | VersionConstant
        | LikelyTest | AlwaysTest | ProductFolder | InlineTestMarker | RunnerHook
        | RunnerModule | CommonTestWord | AuxiliaryFile | TopAuxiliaryFile | ToolingFolder
        | UnbuiltFolder | FolderModule | PackageInitializer | FolderScope | CompiledEnding
        | BareNameIsPackage | SearchPath | UncheckedFolder | TaskFile | ProgramFolder
        | CheckVariable | PluginHost | AttributeStart | SampleWord | InstalledFolder => "",
    },
};

const BUILD_HELPERS: &str = "CMakeLists.txt CMakePresets.json *.cmake meson.build meson.options \
                             meson_options.txt Makefile.am BUILD BUILD.bazel *.bzl SConscript dune \
                             *.props *.targets *.vcxproj";
