"""Which symbols the surviving IR still needs from elsewhere."""

from resolution.callgraph import Node, SymbolTable


def users_of_undefined(table: SymbolTable, unit_names: list[str]) -> dict[str, list[tuple[str, str]]]:
    """For each symbol that is used but not defined: the file and the name of each user."""
    found: dict[str, list[tuple[str, str]]] = {}
    for node in table.nodes:
        if node.external and not node.alias:
            users = [user for name in node.with_aliases() if not name.weakref for user in _users(name)]
            if users:
                found.setdefault(node.name, []).extend([(unit_names[user.unit], user.name) for user in users])
    return found


def _users(node: Node) -> list[Node]:
    users = [edge.caller for edge in node.callers] + [reference.referring for reference in node.referring]
    return [user for user in users if not user.external and not user.transparent_alias]
