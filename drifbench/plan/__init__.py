"""From what the user asked for to the trials to run: specs, suites, plug-ins and fingerprints.

A spec's name is found (`origins`), loaded (`loading`) and identified (`plugins`), once each. `sweep` then
makes an `Entry` for each setting, and `plan` pairs learners with scenarios.

A fingerprint covers what a plug-in reads, which shows only when it plays. So it is provisional until rows
are saved under it, and passes through these steps of `versions.Versions`:

1. `share`: all the settings of a plug-in get one `Version`, with the digest of its code.
2. `resume`: if the folder holds a version of that code whose inputs are unchanged, it takes that digest.
3. `note`: workers report what the trials read.
4. `settle`: otherwise the digest is fixed, from the code and those inputs, before the first row is saved.
"""
