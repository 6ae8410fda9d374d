# The NixOS module. Units start after activation, so Hermes's own set-up has run by then.
{ config, lib, ... }:
let
  cfg = config.services.hermesctl;
  agent = config.services.hermes-agent or { enable = false; };
  agentUnits = lib.optional agent.enable "hermes-agent.service";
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
    services.hermesctl = lib.mkIf agent.enable {
      home = lib.mkDefault "${agent.stateDir}/.hermes";
      user = lib.mkDefault agent.user;
      group = lib.mkDefault agent.group;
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
        ExecStart = cfg.script;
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

    # The agent finds its plugins only when it starts.
    systemd.services.hermes-agent = lib.mkIf agent.enable { restartTriggers = [ cfg.script ]; };
  };
}
