// ICU adds its version to each function's name with a macro, and Swift cannot see through macros.
#include <string.h>
#include <unicode/ucnv.h>
#include <unicode/ucsdet.h>

/// A converter from the kind of UTF-16 that ICU finds these bytes to be, or NULL if they are not UTF-16.
static inline UConverter *blerig_utf16_converter(const char *bytes, int32_t count, bool isStrict) {
    // ICU gives any bytes at all this confidence of being UTF-16.
    const int32_t noEvidence = 10;
    UErrorCode status = U_ZERO_ERROR;
    UCharsetDetector *detector = ucsdet_open(&status);
    ucsdet_setText(detector, bytes, count, &status);
    int32_t found = 0;
    const UCharsetMatch **matches = ucsdet_detectAll(detector, &found, &status);
    UConverter *converter = NULL;
    for (int32_t index = 0; index < found && !converter; index++) {
        const char *name = ucsdet_getName(matches[index], &status);
        if (name && strncmp(name, "UTF-16", 6) == 0 && ucsdet_getConfidence(matches[index], &status) > noEvidence)
            converter = ucnv_open(name, &status);
    }
    ucsdet_close(detector);
    if (converter && isStrict) ucnv_setToUCallBack(converter, UCNV_TO_U_CALLBACK_STOP, NULL, NULL, NULL, &status);
    return converter;
}

/// Converts the next bytes of a stream. Gives the number of UTF-16 units written, or -1 for bad input.
static inline int32_t blerig_convert(UConverter *converter, const char *bytes, int32_t count, bool isLast,
                                     uint16_t *units, int32_t capacity) {
    UErrorCode status = U_ZERO_ERROR;
    UChar *end = units;
    ucnv_toUnicode(converter, &end, units + capacity, &bytes, bytes + count, NULL, isLast, &status);
    return U_SUCCESS(status) ? (int32_t)(end - units) : -1;
}

static inline void blerig_close_converter(UConverter *converter) { ucnv_close(converter); }
