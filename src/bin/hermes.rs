fn main() -> std::process::ExitCode {
    hermesctl::front()
}
