"""lkml's lexer, which by itself stays for ever on a `;` that has no second."""

from lkml.lexer import Lexer


class EndingLexer(Lexer):
    _seen_at, _looks = -1, 0

    def peek_multiple(self, length: int) -> str:
        self._seen_at, self._looks = self.index, self._looks + 1 if self._seen_at == self.index else 0
        if self._looks > 4:
            raise SyntaxError(f"a `;` stands alone on line {self.line_number}")
        return self.text[self.index : self.index + length]
