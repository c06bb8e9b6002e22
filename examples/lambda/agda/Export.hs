{-# OPTIONS_GHC -Wall #-}

-- | An Agda 2.6.2.2 back end that writes Treeless IR in the syntax of @lambda@.
module Main (main) where

import Agda.Compiler.Backend
import Agda.Compiler.Common (compileDir)
import Agda.Main (runAgda)
import Agda.Syntax.Common (NameId (..))
import Agda.Syntax.Literal (Literal (..))
import Agda.Utils.Pretty (prettyShow)
import Control.Monad.IO.Class (liftIO)
import Data.Char (isPrint, ord)
import Data.List (intercalate, isInfixOf, isPrefixOf)
import qualified Data.Map as Map
import Data.Maybe (fromMaybe)
import qualified Data.Set as Set
import qualified Data.Text as Text
import System.IO (IOMode (WriteMode), hPutStr, hSetEncoding, utf8, withFile)
import Text.Printf (printf)

-- | A declaration, which is written out if a root needs one of the names that it defines.
data Item = Item {defines :: [QName], needs :: [QName], isRoot :: Bool, source :: Either String String}

main :: IO ()
main = runAgda [Backend backend]

backend :: Backend' () () () [(IsMain, ModuleName, [Item])] [Item]
backend =
  Backend'
    { backendName = "Lambda",
      backendVersion = Nothing,
      options = (),
      commandLineFlags = [],
      isEnabled = const True,
      preCompile = pure,
      preModule = \_ _ _ _ -> pure (Recompile ()),
      compileDef = \_ _ -> items,
      postModule = \_ _ isMain name found -> pure [(isMain, name, concat found)],
      postCompile = \_ _ -> write . concat . Map.elems,
      scopeCheckingSuffices = False,
      mayEraseType = const (pure False)
    }

write :: [(IsMain, ModuleName, [Item])] -> TCM ()
write modules = do
  directory <- compileDir
  let name = concat [prettyShow it | (IsMain, it, _) <- modules]
      header = "-- Exported from " ++ name ++ ".agda.\n"
  written <- either genericError pure (mapM source (reachable (concat [it | (_, _, it) <- modules])))
  liftIO . withFile (directory ++ "/" ++ name ++ ".lam") WriteMode $ \file ->
    hSetEncoding file utf8 >> hPutStr file (unlines (header : written))

reachable :: [Item] -> [Item]
reachable everything = filter (\item -> isRoot item || any (`Set.member` needed) (defines item)) everything
  where
    table = Map.fromListWith (++) [(name, needs item) | item <- everything, name <- defines item]
    needed = foldl visit Set.empty (concatMap needs (filter isRoot everything))
    visit seen name
      | name `Set.member` seen = seen
      | otherwise = foldl visit (Set.insert name seen) (Map.findWithDefault [] name table)

items :: IsMain -> Definition -> TCM [Item]
items isMain definition = do
  pragma <- getUniqueCompilerPragma "Lambda" name
  case fmap (\(CompilerPragma _ text) -> break (== ' ') text) pragma of
    Just ("=", rest) -> pure [plain (global name ++ " =" ++ rest)]
    Just ("import", rest) -> pure [plain (declaration "import" rest)]
    Just ("export", rest) -> (root (declaration "export" rest) :) <$> defined
    Just _ -> genericError ("the pragma of " ++ prettyShow name ++ " must start with =, import or export")
    Nothing
      | isMain == IsMain && prettyShow (qnameName name) == "main" -> (root ("main = " ++ global name) :) <$> defined
      | otherwise -> defined
  where
    name = defName definition
    plain = Item [name] [] False . Right
    root = Item [] [name] True . Right
    missing = [Item [name] [] False (Left (prettyShow name ++ " needs a COMPILE Lambda pragma"))]
    declaration kind rest
      | " pure " `isPrefixOf` rest = unwords ["foreign", kind, "pure", global name] ++ drop 5 rest
      | otherwise = unwords ["foreign", kind, global name] ++ rest
    defined = case theDef definition of
      Function {} -> maybe missing function <$> toTreeless LazyEvaluation name
      Datatype {dataCons = constructors} -> dataType constructors
      record@Record {} -> dataType [recCon record]
      Constructor {} -> pure []
      Primitive {primName = primitive} -> pure (maybe missing (pure . plain . define) (lookup primitive primitives))
      _ -> pure missing
    define body = global name ++ " = " ++ body
    function body = [Item [name] (names body) False (define <$> term 0 body)]
    dataType constructors = do
      arities <- mapM (fmap (conArity . theDef) . getConstInfo) constructors
      let shape constructor arity = unwords (global constructor : replicate arity "_")
          text = "data " ++ global name ++ " = " ++ intercalate " | " (zipWith shape constructors arities)
          isOwn = all ((`notElem` map fst builtinConstructors) . prettyShow) constructors
      pure (plain (define "Unit") : [Item constructors [] False (Right text) | isOwn])

builtinConstructors :: [(String, String)]
builtinConstructors =
  [ ("Agda.Builtin.Bool.Bool.false", "False"),
    ("Agda.Builtin.Bool.Bool.true", "True"),
    ("Agda.Builtin.List.List.[]", "Nil"),
    ("Agda.Builtin.List.List._∷_", "Cons"),
    ("Agda.Builtin.Unit.tt", "Unit")
  ]

primitives :: [(String, String)]
primitives =
  [ ("primNatPlus", "(+)"),
    ("primNatMinus", "(-)"),
    ("primNatTimes", "(*)"),
    ("primNatEquality", "(==)"),
    ("primNatLess", "(<)"),
    ("primNatDivSucAux", "\\k m n j. k + (n + m - j) / (m + 1)"),
    ("primNatModSucAux", "\\k m n j. if (n > j) ((n - j - 1) % (m + 1)) (k + n)"),
    ("primShowNat", "show"),
    ("primCharEquality", "(==)"),
    ("primCharToNat", "ord"),
    ("primStringAppend", "(++)"),
    ("primStringEquality", "equalStrings"),
    ("primStringFromList", "id"),
    ("primStringToList", "id")
  ]

-- | Names in anonymous modules are told apart by number.
global :: QName -> String
global name = fromMaybe (quote '`' (text ++ number)) (lookup text builtinConstructors)
  where
    text = prettyShow name
    NameId index _ = nameId (qnameName name)
    number = if "._." `isInfixOf` text then ' ' : show index else ""

quote :: Char -> String -> String
quote mark text = [mark] ++ concatMap escape text ++ [mark]
  where
    escape c
      | c == mark || c == '\\' = ['\\', c]
      | isPrint c = [c]
      | otherwise = printf "\\u{%x}" (ord c)

names :: TTerm -> [QName]
names t = case t of
  TDef name -> [name]
  TCon name -> [name]
  TApp f args -> concatMap names (f : args)
  TLam body -> names body
  TLet value body -> names value ++ names body
  TCoerce inner -> names inner
  TCase _ _ fallback alts -> names fallback ++ concatMap ofAlt alts
  _ -> []
  where
    ofAlt (TACon name _ body) = name : names body
    ofAlt (TAGuard test body) = names test ++ names body
    ofAlt (TALit _ body) = names body

-- | A term under this many binders. De Bruijn indices become numbered variables.
term :: Int -> TTerm -> Either String String
term depth t = case t of
  TVar index -> pure (variable (depth - 1 - index))
  TDef name -> pure (global name)
  TCon name -> pure (global name)
  TPrim primitive -> maybe (unsupported primitive) pure (lookup primitive operators)
  TLit value -> literal value
  TApp f args -> bracket <$> mapM (term depth) (f : args)
  TLam body -> (\b -> bracket ['\\' : variable depth ++ ".", b]) <$> term (depth + 1) body
  TLet value body -> (\v b -> bracket ["let", variable depth, "=", v, "in", b]) <$> term depth value <*> term (depth + 1) body
  TCase index _ fallback alts@(TACon {} : _) -> do
    arms <- mapM arm alts
    rest <- sequence [("_ -> " ++) <$> term depth fallback | not (isUnreachable fallback)]
    pure (bracket ["case", variable (depth - 1 - index), "{", intercalate "; " (arms ++ rest), "}"])
  TCase index _ fallback alts -> term depth (foldr (test (TVar index)) fallback alts)
  TCoerce inner -> term depth inner
  TError _ -> pure "(error \"unreachable code was reached\")"
  _ -> pure "Unit"
  where
    variable level = 'x' : show (level :: Int)
    bracket parts = "(" ++ unwords parts ++ ")"
    arm (TACon name arity body) =
      (\b -> unwords (global name : map variable [depth .. depth + arity - 1] ++ ["->", b])) <$> term (depth + arity) body
    arm other = unsupported other
    test x (TALit value body) = test x (TAGuard (TApp (TPrim (equality value)) [x, TLit value]) body)
    test _ alt = \rest -> TApp (TPrim PIf) [aGuard alt, aBody alt, rest]
    equality LitString {} = PEqS
    equality _ = PEqI

operators :: [(TPrim, String)]
operators =
  [ (PAdd, "(+)"), (PSub, "(-)"), (PMul, "(*)"), (PQuot, "(/)"), (PRem, "(%)"), (PGeq, "(>=)"), (PLt, "(<)"),
    (PEqI, "(==)"), (PEqC, "(==)"), (PEqS, "equalStrings"), (PIf, "if"), (PSeq, "seq")
  ]

literal :: Literal -> Either String String
literal (LitNat n) | n >= 0 = pure (show n)
literal (LitChar c) = pure (quote '\'' [c])
literal (LitString text) = pure (quote '"' (Text.unpack text))
literal (LitFloat x) | x >= 0 && not (isInfinite x) = pure (show x)
literal other = unsupported other

unsupported :: Show a => a -> Either String b
unsupported what = Left ("lambda has nothing for " ++ show what)
