"""The list of operations, in the order that the schema and the manual show them."""

from vaultkit.writer.operations.declaration import Operation


class OperationMethods:
    """Base class of Transaction. Importing an operation here adds it to the table and makes it a method."""

    # isort: off
    from vaultkit.writer.operations.text import replace_text, append_text, set_section
    from vaultkit.writer.operations.create_note import create_note
    from vaultkit.writer.operations.lists import add_to_list, remove_from_list
    from vaultkit.writer.operations.set_fact import set_fact
    from vaultkit.writer.operations.create_entity import create_entity
    from vaultkit.writer.operations.set_compiled_truth import set_compiled_truth
    from vaultkit.writer.operations.additions import append_timeline
    from vaultkit.writer.operations.frontmatter import set_frontmatter_field, unset_frontmatter_field
    from vaultkit.writer.operations.additions import put_raw_data, add_link
    from vaultkit.writer.operations.set_task import set_task
    from vaultkit.writer.operations.files import move, delete
    from vaultkit.writer.operations.split import split
    from vaultkit.writer.operations.set_where import set_where
    from vaultkit.writer.operations.rename_tag import rename_tag
    from vaultkit.writer.operations.relink import relink, unlink
    # isort: on


OPERATIONS = {one.name: one for one in vars(OperationMethods).values() if isinstance(one, Operation)}
