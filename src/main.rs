//! The `treeproof` binary.

fn main() -> std::process::ExitCode {
    treeproof::cli::main()
}
