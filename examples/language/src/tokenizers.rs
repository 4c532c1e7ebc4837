//! Text to tokens and back, by rten-text, mended where it differs from Hugging Face's tokenizers.
//!
//! Text stays text: one that spells a special token, such as `<|im_end|>`, does not become it.

use rten_text::Tokenizer;
use rten_text::models::char_to_byte;
use rten_text::normalizers::{self, BertOptions, Normalizer, Replace};
use rten_text::pre_tokenizers::{self, PreTokenizer, Split, SplitOptions};

use crate::{Result, hub};

/// What SmolLM2's chat template says when it is given no system prompt.
pub const SYSTEM_PROMPT: &str =
    "You are a helpful AI assistant named SmolLM, trained by Hugging Face";

/// SmolLM2's tokenizer: byte pairs, with each digit apart.
pub struct BytePairs(Tokenizer);

impl BytePairs {
    /// Stands for a byte that the vocabulary lacks. Such bytes are left out.
    const MISSING: u32 = u32::MAX;

    /// Loads `tokenizer.json` from a [folder or a name](hub::find).
    pub fn load(model: &str) -> Result<BytePairs> {
        let mut json = hub::read_json(model, "tokenizer.json")?;
        let vocabulary = json.pointer_mut("/model/vocab").and_then(|it| it.as_object_mut());
        let vocabulary = vocabulary.ok_or("tokenizer.json has no vocabulary")?;
        for byte in char_to_byte().into_keys() {
            vocabulary.entry(byte).or_insert(Self::MISSING.into());
        }
        // rten-text's own digits are only those of ASCII.
        let digits = Split::new(SplitOptions {
            pattern: r"\p{N}|\P{N}+",
            invert: true,
            ..Default::default()
        })?;
        let words =
            pre_tokenizers::Sequence::from_vec(vec![Box::new(digits), Box::new(Split::gpt2())]);
        Ok(BytePairs(Tokenizer::from_json(&json.to_string())?.with_pre_tokenizer(Box::new(words))))
    }

    /// The tokens of plain text.
    pub fn encode(&self, text: &str) -> Result<Vec<u32>> {
        let mut tokens = self.0.encode(text, None)?.into_token_ids();
        tokens.retain(|&token| token != Self::MISSING);
        Ok(tokens)
    }

    /// The model's chat template: two messages, and the start of the assistant's answer.
    pub fn chat(&self, system: &str, user: &str) -> Result<Vec<u32>> {
        let (start, end) = (vec![self.0.get_token_id("<|im_start|>")?], vec![self.end_of_turn()?]);
        let message = |role: &str, text: &str| -> Result<Vec<u32>> {
            let body = self.encode(&format!("{role}\n{text}"))?;
            Ok([start.clone(), body, end.clone(), self.encode("\n")?].concat())
        };
        let messages = [message("system", system)?, message("user", user)?];
        Ok([messages.concat(), start, self.encode("assistant\n")?].concat())
    }

    /// The token that ends a message.
    pub fn end_of_turn(&self) -> Result<u32> {
        Ok(self.0.get_token_id("<|im_end|>")?)
    }

    /// A token's bytes, which may be only part of a character.
    pub fn decode(&self, token: u32) -> Vec<u8> {
        let (text, bytes) = (self.0.model().get_token_str(token), char_to_byte());
        text.unwrap_or_default().chars().filter_map(|it| bytes.get(&it).copied()).collect()
    }
}

/// MiniLM's tokenizer: the word pieces of lowercase BERT.
pub struct WordPieces {
    pieces: Tokenizer,
    normalizer: normalizers::Sequence,
    words: Split,
}

impl WordPieces {
    /// sentence-transformers cuts this model's texts off here too.
    const MAX_TOKENS: usize = 256;

    /// Loads `tokenizer.json` from a [folder or a name](hub::find).
    pub fn load(model: &str) -> Result<WordPieces> {
        let pieces = Tokenizer::from_json(&hub::read_json(model, "tokenizer.json")?.to_string())?;
        // rten-text keeps control characters, and does not make each Chinese character a word.
        let controls = Replace::new(r"[\p{Cc}\p{Cf}\p{Co}\x{FFFD}--\t\n\r]", String::new())?;
        let lowercase =
            normalizers::Bert::new(BertOptions { lowercase: true, strip_accents: true });
        let normalizer =
            normalizers::Sequence::from_vec(vec![Box::new(controls), Box::new(lowercase)]);
        let alone =
            r"\p{P}[:punct:]\x{3400}-\x{4DBF}\x{4E00}-\x{9FFF}\x{F900}-\x{FAFF}\x{20000}-\x{2FA1F}";
        let pattern = &format!(r"[{alone}]|[^\s{alone}]+");
        let words = Split::new(SplitOptions { pattern, invert: true, ..Default::default() })?;
        Ok(WordPieces { pieces, normalizer, words })
    }

    /// The tokens of `text`, between `[CLS]` and `[SEP]`.
    pub fn encode(&self, text: &str) -> Result<Vec<u32>> {
        let id = |name| self.pieces.get_token_id(name);
        let (mut tokens, unknown) = (vec![id("[CLS]")?], id("[UNK]")?);
        let (text, _) = self.normalizer.normalize(text)?;
        for word in self.words.pre_tokenize(&text)?.into_iter().take(Self::MAX_TOKENS) {
            // One unknown piece makes the whole word unknown.
            let pieces = self.pieces.model().encode(word)?;
            tokens.extend(if pieces.contains(&unknown) { vec![unknown] } else { pieces });
        }
        tokens.truncate(Self::MAX_TOKENS - 1);
        tokens.push(id("[SEP]")?);
        Ok(tokens)
    }
}
