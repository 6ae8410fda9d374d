fn main() -> std::process::ExitCode {
    hermesctl::main()
}
