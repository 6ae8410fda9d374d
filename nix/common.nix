# What the NixOS and Home Manager modules share: the options, and the script that applies.
{ config, lib, pkgs, ... }:
let
  inherit (lib) mkOption types;
  cfg = config.services.hermesctl;
  json = pkgs.formats.json { };
  has = name: cfg.directory != null && builtins.pathExists (cfg.directory + "/${name}");

  # JSON is YAML, and all that a manifest refers to is found beside it.
  generated = pkgs.runCommand "hermes-manifest" { } ''
    mkdir $out
    ${lib.optionalString (cfg.directory != null) "cp -R ${cfg.directory}/. $out && chmod u+w $out"}
    cp -f ${json.generate "hermes.yaml" cfg.settings} $out/hermes.yaml
  '';
  directory = if cfg.manifest == null then generated else cfg.directory;
  name = if cfg.manifest == null then "hermes.yaml" else baseNameOf cfg.manifest;

  lock = lib.optionalAttrs (has "hermes.lock" && !has "vendor/hermesctl.json")
    (lib.importTOML (cfg.directory + "/hermes.lock"));
  pins = lib.filter (pin: pin ? commit)
    (lib.concatMap (kind: lock.${kind} or [ ]) [ "skill" "plugin" "collection" "include" ]);
  # Only a recent Nix can ask for a single commit.
  depth =
    if lib.versionAtLeast builtins.nixVersion "2.24" then { shallow = true; } else { allRefs = true; };
  checkout = pin:
    lib.nameValuePair pin.commit (builtins.fetchGit ({ inherit (pin) url; rev = pin.commit; } // depth));
  checkouts = pkgs.linkFarm "hermes-checkouts" (lib.listToAttrs (map checkout pins));

  machine = lib.filterAttrs (_: value: value != null && value != [ ] && value != { }) {
    inherit (cfg) host labels vars;
  };
  machineFile = if machine == { } then "" else (pkgs.formats.toml { }).generate "hermesctl-machine.toml" machine;
  # Without a host name, the build cannot tell which overlays are this machine's.
  host = if cfg.host != null then cfg.host else config.networking.hostName or "";
  narrowing = lib.optionalString (host != "") "--this-machine --host ${lib.escapeShellArg host}";
  # The checkouts are only inputs of this build, so no host gets whole repositories.
  vendored = pkgs.runCommand "hermes-vendored" { } ''
    cp -R ${directory} "$out"
    chmod -R u+w "$out"
    export HOME=$TMPDIR HERMESCTL_CHECKOUTS=${checkouts} HERMESCTL_MACHINE_FILE=${machineFile}
    ${cfg.package}/bin/hermesctl vendor ${narrowing} --locked --offline --file "$out"/${name}
  '';
  manifest = "${if pins == [ ] then directory else vendored}/${name}";

  # A link in the home lets a `hermesctl plan` by hand see the same machine. A user's own file stays.
  linkMachineFile = pkgs.writeShellScript "hermesctl-link" ''
    set -e
    PATH=${pkgs.coreutils}/bin:$PATH
    file=${machineFile}
    link=$HERMES_HOME/hermesctl.toml
    if [[ $(readlink "$link") == *-hermesctl-machine.toml ]]; then rm "$link"; fi
    if [[ -n $file ]]; then mkdir -p -m 700 "$HERMES_HOME" && ln -s "$file" "$link"; fi
  '';
in
{
  options.services.hermesctl = {
    enable = lib.mkEnableOption "converging a Hermes Agent home on a manifest";
    package = mkOption {
      type = types.package;
      description = "The hermesctl to run and to put on the PATH.";
    };
    manifest = mkOption {
      type = types.nullOr types.path;
      default = null;
      description = "The manifest file. Its whole directory is copied to the Nix store.";
    };
    settings = mkOption {
      inherit (json) type;
      default = { };
      description = "The manifest as Nix values, in place of a file.";
    };
    directory = mkOption {
      type = types.nullOr types.path;
      default = lib.mapNullable dirOf cfg.manifest;
      defaultText = "the directory of `manifest`";
      description = "Where `hermes.lock`, `vendor/` and relative sources are.";
    };
    home = mkOption {
      type = types.str;
      description = "The Hermes home. It follows `services.hermes-agent` by default.";
    };
    host = mkOption {
      type = types.nullOr types.str;
      default = null;
      description = "The name that `[hosts]` overlays match, if not the machine's own.";
    };
    labels = mkOption {
      type = types.listOf types.str;
      default = [ ];
      description = "The machine's labels, which choose `[labels]` overlays.";
    };
    vars = mkOption {
      type = types.attrsOf json.type;
      default = { };
      description = "Values for templates, which override the manifest's `[vars]`.";
    };
    revision = mkOption {
      type = types.str;
      default = "";
      example = lib.literalExpression "self.rev or self.dirtyRev";
      description = "The commit that `hermesctl status` reports, since the store has no `.git`.";
    };
    script = mkOption {
      type = types.package;
      internal = true;
      readOnly = true;
    };
  };

  config = lib.mkIf cfg.enable {
    assertions = [{
      assertion = (cfg.manifest == null) != (cfg.settings == { });
      message = "services.hermesctl: set one of `manifest` and `settings`";
    }];

    services.hermesctl.script = pkgs.writeShellScript "hermesctl-apply" ''
      export HERMES_HOME=${lib.escapeShellArg cfg.home}
      export HERMESCTL_MANIFEST=${lib.escapeShellArg manifest}
      export HERMESCTL_REVISION=${lib.escapeShellArg cfg.revision}
      ${linkMachineFile} || exit 1
      exec ${cfg.package}/bin/hermesctl apply --yes --locked --offline --skip-missing-secrets
    '';
  };
}
