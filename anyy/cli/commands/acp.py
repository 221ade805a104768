import click

from anyy.profile.paths import ProfilePaths


@click.command("acp")
@click.pass_obj
def command(paths: ProfilePaths) -> None:
    """Serve an editor through the Agent Client Protocol, on stdio."""
    import asyncio

    from anyy.ui.acp import agent  # the SDK is slow to import, and `--help` loads this module

    asyncio.run(agent.serve(paths))
