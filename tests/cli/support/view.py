"""What Hermes makes of the home in HERMES_HOME, asked of its own loaders in one process."""

import json
import os

from hermes_cli.config import load_env
from hermes_cli.env_loader import load_hermes_dotenv


def view():
    inherited = dict(os.environ)
    load_hermes_dotenv()
    loaded_env = {name: value for name, value in os.environ.items() if name not in inherited}
    # Later versions also export the terminal's settings, which come from no `.env`.
    in_file = load_env()
    for name in list(loaded_env):
        if name.startswith("TERMINAL_") and name not in in_file:
            del loaded_env[name]

    from agent import prompt_builder, skill_bundles
    from cron import jobs
    from hermes_cli import config, plugins, profiles, skin_engine
    from tools import skill_usage, skills_hub, skills_tool

    settings = config.load_config()
    skin_engine.init_skin_from_config(settings)
    plugins.discover_plugins()
    skills = [skill["name"] for skill in json.loads(skills_tool.skills_list())["skills"]]
    from_hub = skill_usage._read_hub_installed_names()  # 0.15 has no public way to ask
    return {
        "skills": {name: "hub" if name in from_hub else "other" for name in skills},
        "skill_texts": {
            name: json.loads(skills_tool.skill_view(name))["content"] for name in skills
        },
        "taps": {tap["repo"]: tap["path"] for tap in skills_hub.TapsManager().list_taps()},
        "bundles": {bundle["slug"]: bundle["skills"] for bundle in skill_bundles.list_bundles()},
        "plugins": {
            plugin["key"]: plugin["enabled"] and not plugin["error"]
            for plugin in plugins.get_plugin_manager().list_plugins()
        },
        "config": settings,
        "skin": skin_engine.get_active_skin().name,
        "soul": prompt_builder.load_soul_md(),
        "env": loaded_env,
        "cron": {job["name"]: job for job in jobs.list_jobs(include_disabled=True)},
        "profiles": {profile.name: profile.description for profile in profiles.list_profiles()},
    }
