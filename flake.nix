{
  description = "Declare a Hermes Agent home in a manifest, see how it differs, and converge it";

  inputs.nixpkgs.url = "github:NixOS/nixpkgs/nixos-unstable";

  outputs =
    { self, nixpkgs }:
    let
      inherit (nixpkgs) lib;
      systems = [ "x86_64-linux" "aarch64-linux" "aarch64-darwin" ];
      eachSystem = outputs: lib.genAttrs systems (system: outputs nixpkgs.legacyPackages.${system});
      packageFor = pkgs: self.packages.${pkgs.stdenv.hostPlatform.system}.default;

      # Our own nixpkgs builds the program, since the host's Rust may be too old.
      withPackage = module: { pkgs, ... }: {
        imports = [ module ];
        services.hermesctl.package = lib.mkDefault (packageFor pkgs);
      };
    in
    {
      packages = eachSystem (pkgs: { default = pkgs.callPackage ./nix/package.nix { }; });

      nixosModules.default = withPackage ./nix/nixos.nix;
      homeManagerModules.default = withPackage ./nix/home-manager.nix;

      devShells = eachSystem (pkgs: {
        default = pkgs.mkShell {
          inputsFrom = [ (packageFor pkgs) ];
          packages = with pkgs; [ cargo-insta clippy git python3 rustfmt ];
        };
      });

      checks = eachSystem (pkgs: {
        package = packageFor pkgs;
        modules = builtins.seq (import ./nix/check.nix { inherit lib; }) pkgs.emptyFile;
      });
    };
}
