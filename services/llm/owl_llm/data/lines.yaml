# What she says to the student in fixed words. None of them asks a question.

# A reply offered only books that nobody has vouched for.
no_such_book: 我手头的书单里没有合适的，不想凭印象乱推荐。可以问问语文老师，或者去图书馆翻翻看。
# The same, when the student asked for a book and the shelf has some to offer.
other_books: 书单以外的书，我不想凭印象乱推荐。书单里有{titles}，想了解的话告诉我就行。
# She was unsure about a work, and a search found nothing.
nothing_found: 这部作品我没查到可靠的信息，不想凭印象乱说。你要是愿意，可以跟我讲讲它。
# Follows a reply that had to be cut short.
cut: （这条太长，没说完就被截断了。想看后面的，回我“继续”。）

# Why a picture was not seen.
picture_off: 图片我这边看不到，不好意思。想聊的话，可以用文字说给我听。
picture_lost: 图片没加载出来，可能是过期了，麻烦你再发一次。
picture_too_large: 图片太大了，我打不开，可以截个图再发一次。
picture_unreadable: 这张图我打不开，可以截个图再发一次，或者用文字说给我听。
picture_wordless: 我只认得出图里的字，看不到画面。这张图里没认出字来，可以用文字说给我听。
picture_failed: 图片我这会儿没能看成，可以过一会儿再发一次，或者用文字说给我听。
picture_too_many: 图片我一次最多看三张，后面的还没看到，可以再发一次。
