"""What `doctor --live` learns about the services, where their documentation is silent."""

from collections.abc import Callable

from shared.errors import user_message

Facts = dict[str, str]  # answers by question


def settle(facts: Facts, question: str, find_out: Callable[[], bool | str]) -> None:
    """Note the answer, or why there is none. No answer is a fault: sitekb allows for each."""
    try:
        answer = find_out()
    except Exception as error:
        if (message := user_message(error)) is None:
            raise
        answer = f"not settled: {message}"
    facts[question] = answer if isinstance(answer, str) else "yes" if answer else "no"
