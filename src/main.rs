//! The `shdrift` program.

fn main() -> std::process::ExitCode {
    shdrift::main()
}
