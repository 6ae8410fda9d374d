# Evaluates both modules against stand-ins for their hosts, so it needs only nixpkgs's `lib`:
#   nix-instantiate --eval nix/check.nix --arg lib 'import <nixpkgs/lib>'
{ lib }:
let
  inherit (lib) types;
  option = type: default: lib.mkOption { inherit type default; };
  list = option (types.listOf types.anything) [ ];
  table = option (types.attrsOf types.anything) { };

  pkgs = {
    formats.json = _: { type = types.anything; generate = name: _: "/${name}"; };
    formats.toml = _: { generate = name: value: "/${lib.concatStringsSep "+" (lib.attrNames value)}-${name}"; };
    coreutils = "/usr";
    findutils = "/usr";
    linkFarm = name: _: "/${name}";
    runCommand = name: _: _: "/${name}";
    writeShellScript = name: text: { type = "derivation"; outPath = if name == "hermesctl-link" then text else "/${name}"; inherit text; };
  };
  hm.dag.entryBetween = before: after: data: { inherit before after data; };
  host = {
    options = {
      assertions = list;
      environment.systemPackages = list;
      systemd = { services = table; package = option types.str "/systemd"; };
      system.configurationRevision = option types.str "abc123";
      home = { activation = table; packages = list; homeDirectory = option types.str "/home/me"; };
    };
    config.services.hermesctl = {
      enable = true;
      package = { type = "derivation"; outPath = "/hermesctl"; };
    };
  };
  agent.options.services.hermes-agent = lib.mapAttrs (_: option types.raw) {
    enable = true;
    user = "hermes";
    group = "agents";
    stateDir = "/var/lib/hermes";
    hermesHome = "/home/me/work";
  };

  evaluate = modules: hermesctl: (lib.evalModules {
    modules = modules ++ [ host { services = { inherit hermesctl; }; } ];
    specialArgs = { inherit pkgs; lib = lib // { inherit hm; }; };
  }).config;
  manifest = ../deploy/kubernetes/project/agent/hermes.toml;
  settings.taps = [ "acme/skills" ];

  server = evaluate [ ./nixos.nix agent ] { inherit manifest; };
  alone = evaluate [ ./nixos.nix ] { inherit settings; user = "me"; home = "/srv/my home"; };
  laptop = evaluate [ ./home-manager.nix ] { inherit settings; labels = [ "work" ]; vars.city = "Oslo"; };
  desktop = evaluate [ ./home-manager.nix agent ] { inherit manifest; };

  unit = server.systemd.services.hermesctl;
  step = desktop.home.activation.hermesctl;
  runs = config: pattern: builtins.match ".*${pattern}\n.*" config.services.hermesctl.script.text != null;
  valid = config: lib.all (entry: entry.assertion) config.assertions;
in
assert lib.all valid [ server alone laptop desktop ];
assert !valid (evaluate [ ./home-manager.nix ] { inherit manifest settings; });
assert !valid (evaluate [ ./home-manager.nix ] { });

assert runs server "HERMES_HOME='?/var/lib/hermes/.hermes'?";
assert runs server "-agent/hermes.toml'?";
assert with unit.serviceConfig; [ User Group UMask ] == [ "hermes" "agents" "0007" ];
assert unit.before == [ "hermes-agent.service" "hermes-backend.service" ];
assert lib.attrNames server.systemd.services == [ "hermesctl" ];
assert unit.serviceConfig.ExecStopPost == "+/hermesctl-restart";
assert runs server "HERMESCTL_REVISION='?abc123'?";

assert runs alone "HERMES_HOME='/srv/my home'";
assert runs alone "/hermes-manifest/hermes.yaml'?";
assert lib.attrNames alone.systemd.services == [ "hermesctl" ];
assert !(alone.systemd.services.hermesctl.serviceConfig ? Group);

assert runs laptop "HERMES_HOME='?/home/me/.hermes'?";
assert runs laptop "file=/labels\\+vars-hermesctl-machine.toml";
assert runs desktop "file=";
assert runs desktop "HERMES_HOME='?/home/me/work'?";
assert lib.elem "hermesAgentSetup" step.after && lib.elem "reloadSystemd" step.before;
assert lib.hasPrefix "run /hermesctl-apply" step.data;
true
