def test_a_burst_that_pauses_the_connection_is_read_to_its_end(session, model):
    submission = session.submit("much")
    call = model.next()
    event = b'data: {"choices": [{"delta": {"content": "%b"}}]}\n\n' % (b"x" * 100)
    call.raw(event)._write(b"%x\r\n%b\r\n" % (len(event), event) * 20_000)
    call.reply()
    assert len(session.wait(submission)["answer"]) == 100 * 20_001
