"""The words that templates put around chunks, as parts of patterns. All are matched without regard to case."""

CONTEXT = "context[eo]?|kontext|contesto|контекст|上下文|参考资料|已知信息|参考情報|コンテキスト|컨텍스트"
DOCUMENTS = (
    "documents?|docs|documentation|sources|passages|chunks|excerpts|snippets|articles|search results"
    "|knowledge(?: base)?|dokumente|quellen|document(?:os|i)|fuentes|документы|文档"
)
RETRIEVED = (
    rf"(?:(?:retrieved|relevant|reference) (?:{CONTEXT}|{DOCUMENTS}|information|content|material)"
    r"|search results|knowledge base)"
)
"""A name that speaks of retrieval by itself."""
ANNOUNCING = (
    "ontex ontest doc dokum source quellen fuentes passage chunk excerpt snippet article result knowledge information"
    " retrieved relevant reference контекст документы 上下文 参考 已知信息 文档 コンテキスト 컨텍스트"
)
"""Each of those names holds one of these words, which are far cheaper to look for than a pattern."""

CHUNK = "document[o]?|dokument|doc|source|quelle|passage|chunk|excerpt|snippet|result|context|reference|文档|资料"
"""What a number may follow."""
SOURCE = "source|quelle|fuente|fonte|bron|источник|来源|出典|출처"
QUESTION = "question|query|frage|pregunta|pergunta|domanda|vraag|вопрос|(?:用户)?问题|質問|질문"
ANSWER = "answer|antwort|réponse|respuesta|resposta|risposta|ответ|回答|答案"
INDENT = r"(?:[ \t]{1,12}(?-i:(?![a-z])))?"
"""Ahead of a label. An indented one in lower case is a parameter or a key."""
COLON = r"\**[ \xa0]?[:：]\**"

_DOCUMENT_ENDINGS = "md|mdx|markdown|txt|rst|adoc|pdf|html?|docx?|pptx?|xlsx?|csv|epub"
_URL = r"\w{2,8}://[^\s<>\"'`()\[\]|*]{1,500}(?<![:,.;])"
_PART = r"(?:#[\w=-]{1,80}|::?[\w-]{1,20})?"
_SPACED = rf"(?:[A-Z]:)?(?:[\w./\\~&+-]{{1,300}} ){{1,4}}[\w./\\~&+-]{{1,100}}\.(?:{_DOCUMENT_ENDINGS})\b"
LOCATION = rf"(?:{_URL}|[\w./\\:~@+-]{{0,300}}\w\.[A-Za-z][A-Za-z0-9]{{1,7}}\b{_PART}|{_SPACED}{_PART})"
"""A URL, or a path that ends in a file's name. Only a document's may have spaces."""
DOCUMENT = rf"://|\.(?:{_DOCUMENT_ENDINGS})\b"
"""Found in the location of something to read, as opposed to code."""
