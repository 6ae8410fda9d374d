# The NixOS module. Units start after activation, so Hermes's own set-up has run by then.
{ config, lib, pkgs, ... }:
let
  cfg = config.services.hermesctl;
  agent = config.services.hermes-agent or { enable = false; };
  agentUnits = lib.optionals agent.enable [ "hermes-agent.service" "hermes-backend.service" ];
  systemctl = "${config.systemd.package}/bin/systemctl";
  # Hermes reads its plugins and its settings as it starts. Only an apply that has changed the home
  # restarts it, and not every edit of the manifest's directory.
  restartIfChanged = pkgs.writeShellScript "hermesctl-restart" ''
    generations=${lib.escapeShellArg cfg.home}/.hermesctl/generations
    if [[ -d $generations && -n $(${pkgs.findutils}/bin/find "$generations" -name '*.json' -newer "$RUNTIME_DIRECTORY/started") ]]; then
      for unit in ${toString agentUnits}; do ${systemctl} --no-block try-restart "$unit" || true; done
    fi
  '';
in
{
  imports = [ ./common.nix ];

  options.services.hermesctl = {
    user = lib.mkOption {
      type = lib.types.str;
      description = "The owner of the home. It follows `services.hermes-agent` by default.";
    };
    group = lib.mkOption {
      type = lib.types.nullOr lib.types.str;
      default = null;
      description = "A group that shares the home. It follows `services.hermes-agent` by default.";
    };
  };

  config = lib.mkIf cfg.enable {
    services.hermesctl = {
      home = lib.mkIf agent.enable (lib.mkDefault "${agent.stateDir}/.hermes");
      user = lib.mkIf agent.enable (lib.mkDefault agent.user);
      group = lib.mkIf agent.enable (lib.mkDefault agent.group);
      revision = lib.mkDefault (toString config.system.configurationRevision);
    };
    environment.systemPackages = [ cfg.package ];

    # It does not stay active, so it runs again whenever Hermes's activation may have written.
    systemd.services.hermesctl = {
      description = "Converge the Hermes home";
      # Wanted, not required: a conflict fails this unit and still lets the agent start.
      wantedBy = [ "multi-user.target" ] ++ agentUnits;
      before = agentUnits;
      unitConfig.RequiresMountsFor = [ cfg.home ];
      serviceConfig = {
        Type = "oneshot";
        RuntimeDirectory = "hermesctl";
        ExecStartPre = "${pkgs.coreutils}/bin/touch %t/hermesctl/started";
        ExecStart = cfg.script;
        # `+` runs it as root. It also follows an apply that has left a conflict.
        ExecStopPost = lib.mkIf agent.enable "+${restartIfChanged}";
        User = cfg.user;
        Group = lib.mkIf (cfg.group != null) cfg.group;
        UMask = lib.mkIf (cfg.group != null) "0007";
        # Remote includes are unpacked there, and the user may have no home of its own.
        CacheDirectory = "hermesctl";
        Environment = "HERMESCTL_CACHE=%C/hermesctl";
        PrivateNetwork = true;
        NoNewPrivileges = true;
      };
    };
  };
}
