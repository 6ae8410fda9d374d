# The Home Manager module. An activation step may name others that do not exist.
{ config, lib, ... }:
let
  cfg = config.services.hermesctl;
  services = [ "reloadSystemd" "setupLaunchAgents" ];
  files = [ "writeBoundary" "linkGeneration" "hermesAgentSetup" ];
in
{
  imports = [ ./common.nix ];

  config = lib.mkIf cfg.enable {
    services.hermesctl.home = lib.mkDefault
      (config.services.hermes-agent.hermesHome or "${config.home.homeDirectory}/.hermes");
    home.packages = [ cfg.package ];

    # Conflicts and secrets that are not there yet exit 2. They are printed, and must not stop the rest of the activation.
    home.activation.hermesctl = lib.hm.dag.entryBetween services files ''
      run ${cfg.script} || [ $? -eq 2 ]
    '';
  };
}
