"""Fictional applicants, with documents drawn by code and marked SPECIMEN.

```python
applicant = Applicant.model_validate({"given_names": "Ada", ...})
parts = documents(applicant)  # by upload part; they pass the real checks
parts["proof_of_address"] = bill(applicant.name, applicant.address, days_old=400)
parts["selfie"] = selfie(FACES[1])  # somebody else
```
"""

from kyc_cli.samples.applicants import Sample, cast, documents, write_samples
from kyc_cli.samples.bills import bill
from kyc_cli.samples.faces import FACES
from kyc_cli.samples.photos import passport, selfie

__all__ = ["FACES", "Sample", "bill", "cast", "documents", "passport", "selfie", "write_samples"]
