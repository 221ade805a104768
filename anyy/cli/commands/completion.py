import click


@click.command("completion")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"], case_sensitive=False))
@click.pass_context
def command(context: click.Context, shell: str) -> None:
    """Print the script that completes commands, options and session ids.

    \b
    bash, in ~/.bashrc:    eval "$(anyy completion bash)"
    zsh, after compinit:   eval "$(anyy completion zsh)"
    fish, once:            anyy completion fish > ~/.config/fish/completions/anyy.fish
    """
    from click.shell_completion import get_completion_class

    completer = get_completion_class(shell)
    assert completer
    click.echo(completer(context.find_root().command, {}, "anyy", "_ANYY_COMPLETE").source())
