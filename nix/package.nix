{ lib, rustPlatform }:
let
  crate = (lib.importTOML ../Cargo.toml).package;
in
rustPlatform.buildRustPackage {
  pname = crate.name;
  inherit (crate) version;
  src = lib.cleanSource ../.;
  cargoLock.lockFile = ../Cargo.lock;

  # Without the `hermes` front, which would collide with the agent's own bin/hermes.
  cargoBuildFlags = [ "--bin" "hermesctl" ];

  # The tests install Hermes Agent, and a build has no network.
  doCheck = false;

  meta = {
    inherit (crate) description;
    license = lib.licenses.mit;
    mainProgram = "hermesctl";
    platforms = lib.platforms.unix;
  };
}
