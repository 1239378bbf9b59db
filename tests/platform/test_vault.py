import pytest

from kyc_shared.ids import new_id
from kyc_shared.keyring import WrongKey
from kyc_shared.vault import Erased


async def test_sealed_data_opens_only_for_its_tenant_and_in_its_place(platform):
    box = platform.vault.create("one", new_id("app"))
    record = box.add("details", {"name": "Ada Specimen"})
    files = await box.put_files({"selfie": b"first", "bill": b"second"})
    async with platform.transaction() as tx:
        box.store(tx)
    opened = await platform.vault.open("one", box.owner)
    assert await opened.record(record) == {"name": "Ada Specimen"}
    assert await opened.file(files["selfie"]) == b"first"

    with pytest.raises(Erased):
        await platform.vault.open("another", box.owner)
    assert await opened.file(files["bill"]) == b"second"
    other = await box.put_files({"selfie": b"other"})
    moved = await platform.objects.get(box.path(other["selfie"]))
    await platform.objects.put({box.path(files["selfie"]): moved})
    with pytest.raises(WrongKey):
        await opened.file(files["selfie"])
