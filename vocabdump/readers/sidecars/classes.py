"""What the tokenizer classes of transformers do. It is assumed where the files state no rules."""

from dataclasses import dataclass, replace

from vocabdump.limits import MAX_RESERVED_IDS
from vocabdump.vocab.facts import FileFacts, Json, ModelFacts

_GPT2_ROLES = "unk=<|endoftext|> bos=<|endoftext|> eos=<|endoftext|>"
_BERT_ROLES = "pad=[PAD] unk=[UNK] cls=[CLS] sep=[SEP] mask=[MASK]"
_FAIRSEQ_ROLES = "bos=<s> pad=<pad> eos=</s> unk=<unk> cls=<s> sep=</s> mask=<mask>"
_QWEN_ROLES = "unk=<|endoftext|> eos=<|endoftext|> pad=<|endoftext|>"
_T5_ROLES = "pad=<pad> eos=</s> unk=<unk>"
_MBART_LANGUAGES = """
    ar_AR cs_CZ de_DE en_XX es_XX et_EE fi_FI fr_XX gu_IN hi_IN it_IT ja_XX kk_KZ ko_KR lt_LT lv_LV
    my_MM ne_NP nl_XX ro_RO ru_RU si_LK tr_TR vi_VN zh_CN
"""
_MBART50_LANGUAGES = """
    af_ZA az_AZ bn_IN fa_IR he_IL hr_HR id_ID ka_GE km_KH mk_MK ml_IN mn_MN mr_IN pl_PL ps_AF pt_XX
    sv_SE sw_KE ta_IN te_IN th_TH tl_XX uk_UA ur_PK xh_ZA gl_ES sl_SI
"""
_M2M100_LANGUAGES = {
    "m2m100": """
        af am ar ast az ba be bg bn br bs ca ceb cs cy da de el en es et fa ff fi fr fy ga gd gl gu
        ha he hi hr ht hu hy id ig ilo is it ja jv ka kk km kn ko lb lg ln lo lt lv mg mk ml mn mr
        ms my ne nl no ns oc or pa pl ps pt ro ru sd si sk sl so sq sr ss su sv sw ta th tl tn tr uk
        ur uz vi wo xh yi yo zh zu
    """,
    "wmt21": "en ha is ja cs ru zh de",
}
# The classes, and then the model types, that change the ids or the text of a SentencePiece model in
# a way that is not in the table below. From longt5 on, versions of transformers disagree.
_NOT_FOLLOWED = """
    Barthez Bartpho BertJapanese Cpm Ergo ErnieM FNet GPTSw3 Lasr LayoutXLM MLuke Pegasus PLBart
    SeamlessM4T Siglip Siglip2 Tipsv2 Udop VideoPrism XGLM XLMProphetNet
    barthez bartpho bert-japanese cpm ergo gpt-sw3 lasr_ctc lasr_encoder layoutxlm mluke pegasus
    plbart seamless_m4t seamless_m4t_v2 siglip siglip2 tipsv2 udop videoprism xglm
    longt5 bigbird_pegasus ernie_m kosmos-2 nystromformer pegasus_x pix2struct umt5 xlm-prophetnet
    xlm-roberta-xl fnet
"""
_GENERIC = ("PreTrained", "TokenizersBackend", "SentencePieceBackend")  # they add nothing


@dataclass(frozen=True)
class TokenizerClass:
    """What a class does, unless its config says otherwise. Lists are words with spaces between."""

    names: str  # without "Tokenizer"
    model_types: str  # of the models that use it when no config names a class
    split: str = ""  # a name in SPLITS; none for a class that runs a SentencePiece model
    is_wordpiece: bool = False
    roles: str = _GPT2_ROLES
    before: str = ""  # what it adds around every text; {} stands for the source language
    after: str = ""
    adds_bos: bool = False  # the default of `add_bos_token`
    # As ALBERT: it rewrites quotes, and may drop accents and lower-case, before SentencePiece.
    folds_text: bool = False
    lowercase: bool = False  # the default of `do_lower_case`
    keeps_accents: bool = False  # the default of `keep_accents`
    # Its code lies in the model's repository, so transformers does not rebuild it from the class.
    is_remote: bool = False
    needs_model_type: bool = False  # other models use the same name for other rules
    language: str = ""  # the default of `src_lang`
    # How it numbers a SentencePiece model. Its `first` tokens take the place of the first
    # `replaced` pieces, and its `last` tokens follow the pieces.
    first: str = ""
    replaced: int = 0
    last: str = ""
    has_own_ids: bool = False  # a vocab.json gives them
    is_only_bytes: bool = False  # it has no file: the 256 bytes follow its `first` tokens

    @property
    def default_roles(self) -> list[tuple[str, str]]:
        """The name and the text of each role."""
        return [
            (name, text) for name, _, text in (each.partition("=") for each in self.roles.split())
        ]

    @property
    def spelling(self) -> str:
        if self.is_wordpiece:
            return "wordpiece"
        return "byte-level" if self.split or self.is_only_bytes else "metaspace"


BERT = TokenizerClass(
    "Bert DistilBert Electra MobileBert",
    "bert distilbert electra",
    "bert-uncased",
    is_wordpiece=True,
    roles=_BERT_ROLES,
    before="[CLS]",
    after="[SEP]",
)
_XLM_ROBERTA = TokenizerClass(
    "XLMRoberta",
    "xlm-roberta xmod gte jina_embeddings_v3 metaclip_2 trocr",
    roles=_FAIRSEQ_ROLES,
    before="<s>",
    after="</s>",
    first="<s> <pad> </s> <unk>",
    replaced=3,
    last="<mask>",
)
_LLAMA = TokenizerClass("Llama", "", roles="unk=<unk> bos=<s> eos=</s>", adds_bos=True)
_DEBERTA_V2 = TokenizerClass(
    "DebertaV2",
    "deberta-v2",
    roles=f"{_BERT_ROLES} bos=[CLS] eos=[SEP]",
    before="[CLS]",
    after="[SEP]",
)
_ALBERT = replace(
    _DEBERTA_V2,
    names="Albert",
    model_types="albert yoso",
    roles="pad=<pad> unk=<unk> cls=[CLS] bos=[CLS] sep=[SEP] eos=[SEP] mask=[MASK]",
    folds_text=True,
    lowercase=True,
)
_CLASSES = (
    TokenizerClass("GPT2 CodeGen", "gpt2 gptj gpt_neo opt phi codegen", "gpt2"),
    TokenizerClass(
        "Roberta Bart Longformer",
        "roberta bart longformer",
        "gpt2",
        roles=_FAIRSEQ_ROLES,
        before="<s>",
        after="</s>",
    ),
    TokenizerClass(
        "Whisper",
        "whisper",
        "gpt2",
        before="<|startoftranscript|> <|notimestamps|>",
        after="<|endoftext|>",
    ),
    TokenizerClass(
        "Deberta",
        "deberta",
        "gpt2",
        roles=f"{_BERT_ROLES} bos=[CLS] eos=[SEP]",
        before="[CLS]",
        after="[SEP]",
    ),
    TokenizerClass(
        "GPTNeoX", "gpt_neox mpt olmo", "gpt-neox", roles=f"{_GPT2_ROLES} listed=<|padding|>"
    ),
    TokenizerClass(
        "Cohere", "cohere", "cohere", roles="unk=<UNK> bos=<BOS_TOKEN> eos=<|END_OF_TURN_TOKEN|>"
    ),
    TokenizerClass("Qwen2", "qwen2 qwen2_moe qwen3 qwen3_moe", "qwen2", roles=_QWEN_ROLES),
    TokenizerClass("Qwen3_5", "qwen3_5 qwen3_5_moe qwen3_5_text", "qwen3.5", roles=_QWEN_ROLES),
    TokenizerClass(
        "CLIP",
        "clip",
        "clip",
        roles=f"bos=<|startoftext|> {_QWEN_ROLES}",
        before="<|startoftext|>",
        after="<|endoftext|>",
    ),
    TokenizerClass(
        "MPNet",
        "mpnet",
        "bert-uncased",
        is_wordpiece=True,
        roles=_FAIRSEQ_ROLES.replace("<unk>", "[UNK]"),
        before="<s>",
        after="</s>",
    ),
    BERT,
    TokenizerClass(
        "TikToken", "kimi_k2 kimi_k25", "kimi", roles="", is_remote=True, needs_model_type=True
    ),
    TokenizerClass(
        "ChatGLM4",
        "",
        "llama3",
        roles="listed=<|endoftext|>",
        before="[gMASK] <sop>",
        is_remote=True,
    ),
    TokenizerClass(
        "ByT5", "", roles=_T5_ROLES, after="</s>", first="<pad> </s> <unk>", is_only_bytes=True
    ),
    TokenizerClass(
        "Perceiver",
        "",
        roles="pad=[PAD] bos=[BOS] eos=[EOS] mask=[MASK] cls=[CLS] sep=[SEP]",
        before="[CLS]",
        after="[SEP]",
        first="[PAD] [BOS] [EOS] [MASK] [CLS] [SEP]",
        is_only_bytes=True,
    ),
    # These run a SentencePiece model.
    _LLAMA,
    replace(_LLAMA, names="CodeLlama", last="▁<PRE> ▁<MID> ▁<SUF> ▁<EOT> <FILL_ME>"),
    TokenizerClass(
        "Gemma",
        """gemma gemma2 gemma3 gemma3_text gemma3n gemma3n_text diffusion_gemma recurrent_gemma
        shieldgemma2 t5gemma zaya""",
        roles="pad=<pad> eos=<eos> bos=<bos> unk=<unk> mask=<mask>",
        adds_bos=True,
    ),
    TokenizerClass(
        "T5 MT5",
        "t5 mt5 musicgen musicgen_melody switch_transformers",
        roles=_T5_ROLES,
        after="</s>",
    ),
    TokenizerClass("SpeechT5", "speecht5", roles=f"{_T5_ROLES} bos=<s>", after="</s>"),
    TokenizerClass("Reformer", "reformer", roles="eos=</s> unk=<unk>"),
    TokenizerClass("BertGeneration", "bert-generation", roles=f"{_T5_ROLES} bos=<s> sep=<::::>"),
    _ALBERT,
    replace(_ALBERT, names="RemBert", model_types="rembert", lowercase=False, keeps_accents=True),
    replace(
        _DEBERTA_V2,
        names="BigBird",
        model_types="big_bird",
        roles="bos=<s> eos=</s> unk=<unk> pad=<pad> cls=[CLS] sep=[SEP] mask=[MASK]",
    ),
    _DEBERTA_V2,
    TokenizerClass(
        "XLNet",
        "xlnet",
        roles=(
            "unk=<unk> bos=<s> eos=</s> cls=<cls> sep=<sep> pad=<pad> mask=<mask> listed=<eod> "
            "listed=<eop>"
        ),
        after="<sep> <cls>",
        folds_text=True,
    ),
    # These also give the pieces other ids.
    _XLM_ROBERTA,
    replace(
        _XLM_ROBERTA,
        names="Camembert",
        model_types="camembert",
        first="<s>NOTUSED <pad> </s>NOTUSED <unk> <unk>NOTUSED",
        replaced=1,
    ),
    replace(
        _XLM_ROBERTA,
        names="MBart",
        model_types="mbart",
        before="",
        after="</s> {}",
        language="en_XX",
        last=f"{_MBART_LANGUAGES} <mask>",
    ),
    replace(
        _XLM_ROBERTA,
        names="MBart50",
        model_types="",
        before="{}",
        language="en_XX",
        last=f"{_MBART_LANGUAGES} {_MBART50_LANGUAGES} <mask>",
    ),
    replace(_XLM_ROBERTA, names="Nllb", model_types="nllb-moe", before="{}", language="eng_Latn"),
    TokenizerClass("Marian", "marian", roles=_T5_ROLES, after="</s>", has_own_ids=True),
    TokenizerClass(
        "M2M100",
        "m2m_100",
        roles="bos=<s> pad=<pad> eos=</s> unk=<unk> sep=</s>",
        before="__{}__",
        after="</s>",
        language="en",
        has_own_ids=True,
    ),
)


def find_class(facts: ModelFacts | FileFacts) -> TokenizerClass | None:
    """Look up the class that the config names, or else the one of the model's type."""
    for known in _CLASSES:
        has_type = facts.settings.get("model_type") in known.model_types.split()
        if not facts.tokenizer_class:
            if has_type:
                return known
        elif short_class(facts) in known.names.split() and (has_type or not known.needs_model_type):
            return known
    return None


def is_not_followed(config: FileFacts) -> bool:
    """Tell whether the class is known to change a SentencePiece model in a way of its own."""
    return (short_class(config) or config.settings.get("model_type")) in _NOT_FOLLOWED.split()


def is_unknown(config: FileFacts) -> bool:
    """Tell whether a config names a class of which nothing is known here."""
    return short_class(config) not in ("", *_GENERIC) and find_class(config) is None


def short_class(facts: ModelFacts | FileFacts) -> str:
    """Return the tokenizer's class without "Tokenizer" and "Fast", or "" if none is stated."""
    return (facts.tokenizer_class or "").removesuffix("Fast").removesuffix("Tokenizer")


def class_basis(facts: ModelFacts | FileFacts) -> str | None:
    """Say what `find_class` goes by, if the files give anything."""
    if facts.tokenizer_class:
        return f"the class {facts.tokenizer_class}"
    model_type = facts.settings.get("model_type")
    return f"the model type {model_type}" if model_type else None


def last_tokens(known: TokenizerClass, settings: Json, listed: list[str]) -> list[str]:
    """List the tokens that a class puts after the pieces. The configs name those in `listed`."""
    match known.names:
        case "T5 MT5":
            count = settings.get("extra_ids", 100)
            count = min(count, MAX_RESERVED_IDS) if type(count) is int else 0
            return [f"<extra_id_{number}>" for number in reversed(range(count))]
        case "Nllb":
            # This is the order of the published models. From these files, transformers would put
            # <mask> first, and so give each language the id of the next.
            return list(dict.fromkeys([*listed, "<mask>"]))
        case "M2M100":
            languages = _M2M100_LANGUAGES.get(str(settings.get("language_codes", "m2m100")), "")
            return [f"__{language}__" for language in languages.split()]
    return known.last.split()
