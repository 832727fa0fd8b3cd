from tests.traces import block, load


def test_citations_and_evidence_attribution():
    def turn(names, answer):
        return {
            "blocks": [
                block(name, "retrieval", text=f"Refunds under {name} take five working days to arrive.")
                for name in names
            ],
            "answer": answer,
        }

    inspection = load(
        [
            turn(["doc-1"], "See [doc-1]."),
            turn(["doc-2"], "See [doc-1] and rows[i]."),
            turn(["doc-2"], "See [doc-9]."),
            turn(["doc-2"], "They take five working days to arrive."),
        ]
    )
    absent = [each.evidence for each in inspection.report.findings if each.code == "absent-source-cited"]
    assert [(each.labels, each.were_evicted) for each in absent] == [(("doc-1",), True), (("doc-9",), False)]
    assert inspection.summary.evidence_attribution == 0.5
